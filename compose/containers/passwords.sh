# Makes, in the current folder, each password that is not there yet, and Mosquitto's password file from them.
set -eu

for name in mqtt-bridge mqtt-robot clickhouse clickhouse-reader grafana grafana-key; do
  [ -s "$name" ] || od -An -N18 -tx1 /dev/urandom | tr -d ' \n' >"$name"
done

rm -f mosquitto.passwd
(umask 077 && printf 'bridge:%s\nrobot:%s\n' "$(cat mqtt-bridge)" "$(cat mqtt-robot)" >mosquitto.passwd)
mosquitto_passwd -U mosquitto.passwd
# Mosquitto reads it after it has given up root.
chown "${BROKER_USER:-mosquitto:mosquitto}" mosquitto.passwd
