#!/usr/bin/env bash
# with-galaxy.sh COMMAND...: starts a Galaxy with our tools, runs the command, and stops Galaxy.
# Both run in a network namespace that has only loopback. Jobs use the utrswitch on the PATH.
set -euo pipefail
if [ -z "${IN_GALAXY_NAMESPACE:-}" ]; then
    IN_GALAXY_NAMESPACE=1 exec unshare --net --map-root-user "$0" "$@"
fi
ip link set lo up

root=$(cd "$(dirname "$0")/.." && pwd)
server=$root/.tools/galaxy/bin
export GALAXY_URL=http://127.0.0.1:8080 GALAXY_USER=admin@example.org GALAXY_OUTPUT=$root/build/galaxy
GALAXY_ADMIN_KEY=$("$server/python" -c 'import secrets; print(secrets.token_hex(16))')
export GALAXY_ADMIN_KEY
work=$(mktemp -d)
mkdir -p "$GALAXY_OUTPUT"

# The stock data tables would make Galaxy call another host as it starts.
echo '<tables/>' > "$work/tables.xml"
{
    echo '<toolbox><tool file="data_source/upload.xml"/><section id="utrswitch" name="utrswitch">'
    printf '<tool file="%s"/>\n' "$root"/galaxy/utrswitch_*.xml
    echo '</section></toolbox>'
} > "$work/tools.xml"
cat > "$work/galaxy.yml" <<END
galaxy:
  data_dir: $work/data
  managed_config_dir: $work/data/config
  tool_config_file: $work/tools.xml
  tool_data_table_config_path: $work/tables.xml
  conda_auto_init: false
  conda_auto_install: false
  enable_celery_tasks: true
  metadata_strategy: directory_celery
  enable_mulled_containers: false
  enable_tool_recommendations: false
  tool_training_recommendations: false
  bootstrap_admin_api_key: "$GALAXY_ADMIN_KEY"
  id_secret: "s$GALAXY_ADMIN_KEY"
END

started=()
start() {
    (cd "$work" && PATH=$server:$PATH GALAXY_CONFIG_FILE=$work/galaxy.yml exec setsid "$@") > "$GALAXY_OUTPUT/$1.log" 2>&1 &
    started+=("$!")
}
stop() {
    for group in "${started[@]}"; do
        kill -KILL -- "-$group" || true
        wait "$group" || true
    done 2> /dev/null
    rm -rf "$work"
}
trap stop EXIT

start galaxy-web -c galaxy.yml -s "$GALAXY_USER" -b "${GALAXY_URL#http://}"
until curl --silent --fail --noproxy '*' --output /dev/null "$GALAXY_URL/api/version"; do
    if ! kill -0 "${started[0]}" 2> /dev/null || [ "$SECONDS" -gt 900 ]; then
        echo "Galaxy did not start. See $GALAXY_OUTPUT/galaxy-web.log." >&2
        exit 1
    fi
    sleep 2
done
# Without a worker, each upload and each job would spend some ten seconds on importing Galaxy.
start celery --app galaxy.celery worker --pool threads --concurrency 2 --queues celery,galaxy.internal,galaxy.external
no_proxy=127.0.0.1 "$@"
