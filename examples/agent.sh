#!/usr/bin/env bash
# The least custom agent, for trying the examples without an account. In config.toml:
#
#   [cli.example]
#   command = ["bash", "/path/to/agent.sh"]
set -euo pipefail

# Each brief then comes as one paste, which ends with this marker and Enter.
stty raw -echo
printf '\e[?2004h'
while IFS= read -r -d '~' part; do
    [[ $part == *$'\e[201' ]] || continue
    printf 'The %s has a brief.\r\n' "$ORRERIX_ROLE"
    if [[ $ORRERIX_ROLE == reviewer ]]; then
        orrerix report approved "GREETING says $(<GREETING)."
    else
        echo Hello >GREETING
        orrerix report done "I wrote GREETING."
    fi
done
