# Runs in the place of a package manager, after lines that set the variables used here.
# A stand-in lacks the manager's own state, and may link to packages of the user's. So the
# stand-ins go first, and the install starts from nothing.

installs=
[ "$manager" = yarn ] && installs=yes # Yarn installs when it is given no command.
for word in "$@"; do
  case $word in
    install | i | ci | clean-install | install-test | it | cit | add | remove | rm | uninstall | \
      update | up | upgrade | dedupe | prune | rebuild | rb | link | unlink)
      installs=yes
      break
      ;;
    run | run-script | test | exec | x | dlx | -- | -v | --version)
      installs=
      break
      ;;
    -*) ;;
    *) installs= ;;
  esac
done

# What is installed or linked for the whole machine goes to a folder of the snapshot's.
for word in "$@"; do
  case $word in
    -g | --global | --location=global | global | link)
      [ "$word" = link ] || installs=
      case " $* " in *" root "* | *" prefix "* | *" ls "* | *" list "*) break ;; esac
      mkdir -p "$global/bin" "$global/lib"
      export npm_config_prefix="$global" PNPM_HOME="$global/bin" BUN_INSTALL="$global" \
        YARN_GLOBAL_FOLDER="$global/yarn" YARN_LINK_FOLDER="$global/links" PREFIX="$global"
      ;;
    run | run-script | test | exec | x | dlx | --) break ;;
  esac
done

# A test that installs into a temporary folder of its own is no danger.
case $(pwd -P)/ in
  "$snapshot"/*) ;;
  *) installs= ;;
esac

if [ -n "$installs" ]; then
  printf '%s\n' "$stand_ins" | while IFS= read -r folder; do
    if [ -f "$folder/$marker" ]; then rm -rf -- "$folder"; fi
  done
  printf %s "$tree" >"$note"
fi
exec "$real" "$@"
