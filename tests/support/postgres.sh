#!/bin/sh
# A PostgreSQL server of its own for a test: postgres.sh FOLDER
# It makes a cluster in FOLDER if there is none, and becomes the server. That listens on a socket in
# FOLDER. The superuser is "roomkeep", with no password.
# SIGINT stops it in good order, and SIGQUIT as a crash would. It also ends with its parent.
set -eu

folder=$1
PATH=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1):$PATH

# PostgreSQL will not run as root.
set -- setpriv --pdeathsig QUIT
if [ "$(id -u)" = 0 ]; then
  chown -R nobody "$folder"
  set -- "$@" --reuid nobody --regid "$(id -g nobody)" --clear-groups
fi

cd "$folder"
[ -d data ] || "$@" initdb -D data -U roomkeep -A trust -E UTF8 --no-locale --no-sync >&2
# No test cuts the machine's power, so none needs the server to wait for the disk.
exec "$@" postgres -D data -k "$folder" -h '' \
  -c fsync="${POSTGRES_FSYNC:-off}" -c shared_buffers=32MB \
  -c wal_level="${POSTGRES_WAL_LEVEL:-replica}"
