# Starts a PostgreSQL of this side's own, and then the service.
set -eu

# Debian keeps the server's programs off PATH.
for bin in /usr/lib/postgresql/*/bin; do PATH="$bin:$PATH"; done
export PGDATA="$TMPDIR/postgres" PGHOST="$TMPDIR" PGDATABASE=postgres

initdb --no-sync --auth=trust --encoding=UTF8 --locale=C >/dev/null
pg_ctl start --wait --options="-c listen_addresses= -c unix_socket_directories=$PGHOST -c fsync=off"
psql --quiet --set=ON_ERROR_STOP=1 --file=schema.sql
exec python3 server.py
