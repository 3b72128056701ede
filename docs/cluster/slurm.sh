#!/bin/bash
# Tunes a pipeline on the nodes of one allocation: sbatch slurm.sh tune.toml [FLAGS]
# The first node also runs the server and the search. Every node needs tunerd on its PATH,
# and the first needs nats-server and openssl. This script has not been run under Slurm.
#SBATCH --job-name=tunerd
#SBATCH --nodes=4
#SBATCH --exclusive
#SBATCH --gpus-per-node=1
#SBATCH --time=02:00:00
set -euo pipefail

head=$(hostname)
port=$((20000 + SLURM_JOB_ID % 10000))
private=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$private"' EXIT

# A password and a certificate for this allocation only. Neither is on any command line.
password=$(openssl rand -hex 24)
openssl req -x509 -newkey rsa:2048 -nodes -days 30 -subj /CN=tunerd -addext "subjectAltName=DNS:$head" \
  -keyout "$private/key.pem" -out "$private/cert.pem" 2>/dev/null
cat >"$private/server.conf" <<END
listen: "0.0.0.0:$port"
jetstream { store_dir: "$private" }
authorization { user: tuner, password: "$password" }
tls { cert_file: "$private/cert.pem", key_file: "$private/key.pem" }
END
nats-server -c "$private/server.conf" -l "$private/server.log" &
until grep -qs "Server is ready" "$private/server.log"; do
  kill -0 $! || { cat "$private/server.log"; exit 1; }
  sleep 0.2
done

export NATS_URL="tls://tuner:$password@$head:$port" NATS_CA="/tmp/tunerd-$SLURM_JOB_ID.pem"
sbcast --force "$private/cert.pem" "$NATS_CA"
srun --ntasks-per-node=1 --cpus-per-task="$SLURM_CPUS_ON_NODE" --kill-on-bad-exit=0 --wait=0 --no-kill tunerd worker &

tunerd run --executor cluster "$@"
