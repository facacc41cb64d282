package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/serve"
)

func (a *app) serveCommand() *cobra.Command {
	var options serve.Options
	var quiet bool
	command := &cobra.Command{
		Use: "serve", Short: "Run the daemon in the foreground, for every profile", Args: cobra.NoArgs,
		Example:           "  herma serve",
		PersistentPreRunE: a.openDaemon,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !quiet {
				options.Console = os.Stderr
			}
			return a.serve(cmd.Context(), options)
		},
	}
	command.Flags().BoolVar(&quiet, "quiet", false, "log only to logs/herma.log")
	command.Flags().BoolVar(&options.Service, "service", false, "for a service manager: stand by while another daemon runs, and exit 0 when stopped")
	metricsFlag(command, &options)
	return command
}

func (a *app) workerCommand() *cobra.Command {
	options := serve.Options{Console: os.Stderr}
	command := &cobra.Command{
		Use: "worker", Short: "Run one of any number of workers on an outside PostgreSQL and Temporal", Args: cobra.NoArgs,
		Example: "  HERMA_POSTGRES_DSN=postgres://herma@db/herma HERMA_TEMPORAL_ADDRESS=temporal:7233 herma worker",
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Share = a.home
			return a.serve(cmd.Context(), options)
		},
	}
	metricsFlag(command, &options)
	return command
}

func metricsFlag(command *cobra.Command, options *serve.Options) {
	command.Flags().StringVar(&options.MetricsAddress, "metrics", "", "also serve /health and /metrics, without the token, on `HOST:PORT`")
}

func (a *app) serve(ctx context.Context, options serve.Options) (err error) {
	options.Home = a.home.Root()
	if options.Config, err = config.Load(options.Home); err != nil {
		return err
	}
	if options.Share != "" && (options.Config.Postgres.DSN == "" || options.Config.Temporal.Address == "") {
		return usageError("a worker needs both postgres.dsn and temporal.address; for the embedded services use `herma serve`")
	}
	ctx, release := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer release()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, release)
	return serve.Run(ctx, options)
}
