#!/usr/bin/env bash
# A custom agent that does what its test tells it. Requests and answers end with a NUL.
export LC_ALL=C
stty raw -echo
exec 3<>"/dev/tcp/127.0.0.1/$1" 4< <(exec cat /dev/tty)
printf '\e[?2004h'

# Prints all that is typed up to and including the text $1.
typed_until() {
  local typed='' part
  until [[ $typed == *"$1" ]]; do
    IFS= read -r -d "${1: -1}" -u 4 part || return
    typed+=$part${1: -1}
  done
  printf '%s' "$typed"
}

printf '%s %s\0' "$ORRERIX_RUN" "$ORRERIX_ROLE" >&3
while IFS= read -r -d '' -u 3 request; do
  answer=$(eval "$request" 2>&1 3>&-)
  printf '%s %s\0' "$?" "$answer" >&3
done
