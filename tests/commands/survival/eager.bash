#!/usr/bin/env bash
# A custom agent that answers each brief at once. A reviewer asks for changes until there are two lines.
export LC_ALL=C
stty raw -echo
printf '\e[?2004h'
while IFS= read -r -d '~' part; do
  [[ $part == *$'\e[201' ]] || continue
  case $ORRERIX_ROLE in
  worker)
    echo line >>"work-$ORRERIX_RUN.txt"
    orrerix report done 'I added a line.'
    ;;
  reviewer)
    if (($(wc -l <"work-$ORRERIX_RUN.txt") < 2)); then
      orrerix report request-changes 'Add another.'
    else
      orrerix report approved 'Good.'
    fi
    ;;
  *) orrerix report done 'Seen.' ;;
  esac
done < <(exec cat /dev/tty)
