from sayso.shell import unquote as unquote
