package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tunerd/tunerd/backends/cluster"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/pipeline"
)

func (a *app) say(line string) { fmt.Fprintln(a.progress, line) }

// serverFlags have no defaults from the environment, which a help page would show.
func serverFlags(flags *pflag.FlagSet, server *cluster.Server) {
	flags.Var(secretFlag{&server.URL}, "nats-url", "reach a cluster's NATS server at `URL` (default: $NATS_URL)")
	flags.Var(secretFlag{&server.Credentials}, "nats-creds", "log in with the credentials `FILE` (default: $NATS_CREDS)")
	flags.StringVar(&server.CA, "nats-ca", "", "trust the certificates in `FILE` (default: $NATS_CA, or the system's)")
	flags.StringVar(&server.Cert, "nats-cert", "", "present the client certificate `FILE` (default: $NATS_CERT)")
	flags.Var(secretFlag{&server.Key}, "nats-key", "with the private key `FILE` (default: $NATS_KEY)")
}

// clusterFlags adds those that say where a pipeline's jobs run.
func (a *app) clusterFlags(flags *pflag.FlagSet, options *pipeline.Options) {
	flags.StringVar(&options.DeviceKind, "device-kind", "", "use the devices whose label holds `TEXT`, or \"all\" for a job on each kind")
	serverFlags(flags, &options.Cluster.Server)
	flags.DurationVar(&options.Cluster.Lease, "lease", cluster.DefaultLease, "give up on a worker that is silent for `TIME`")
	options.Cluster.Say = a.say
}

func (a *app) workerCommand() *cobra.Command {
	worker := cluster.Worker{Say: a.say}
	var scratch string
	command := &cobra.Command{
		Use:   "worker",
		Short: "Offer this machine's devices to a cluster",
		Long: `Offer this machine's devices to every job that runs with --executor cluster on
one NATS server. A worker may be started or stopped at any time.

A worker runs whatever it is sent. So the server must ask for credentials, and
one on another machine must use TLS.`,
		Example: `  NATS_URL=nats://tuner:PASSWORD@localhost tunerd worker
  tunerd worker --nats-url tls://head:4222 --nats-creds tuner.creds --nats-ca ca.pem`,
		Args: func(_ *cobra.Command, args []string) error {
			// It is not quoted, since it may well be a URL with its password.
			if len(args) > 0 {
				return core.BadInput("", "worker takes no argument; the server's URL goes in NATS_URL or --nats-url")
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed("jobs") && worker.Builds < 1 {
				return core.BadInput("--jobs", "must be over zero")
			}
			if scratch != "" {
				if err := useScratch(scratch); err != nil {
					return core.BadInput("--scratch", "%v", err)
				}
			}
			worker.Log = a.log
			return pipeline.ServeWorker(command.Context(), worker)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	serverFlags(flags, &worker.Server)
	flags.StringVar(&worker.Name, "name", "", "record trials under `NAME` (default: the host's name and the process's number)")
	flags.StringVar(&scratch, "scratch", "", "keep all files in the folder `DIR` (default: $TMPDIR)")
	flags.IntVarP(&worker.Builds, "jobs", "j", 0, "run at most `N` builds at once (default: one for each CPU)")
	return command
}

// useScratch makes a folder the place of every temporary file, also for children.
func useScratch(dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.Setenv("TMPDIR", dir)
}
