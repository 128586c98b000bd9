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
