package stack

import (
	"context"
	"fmt"
	"io"
	"time"

	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/temporal"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/sync/errgroup"

	"github.com/herma-agent/herma/internal/stack/postgres"
)

// historyShards is fixed for good by a database's first start.
const historyShards = 4

// checkpointInterval is how often Temporal's queues drop the tasks that are done. The default is 30 s.
const checkpointInterval = 2 * time.Second

// startTemporal runs the Temporal server in this process, on the private PostgreSQL.
func startTemporal(ctx context.Context, pg *postgres.Server, ports Ports, gate *tokenGate, output io.Writer) (temporal.Server, error) {
	logger := temporalLogger(output)
	services := map[primitives.ServiceName]int{
		primitives.FrontendService: ports.Frontend,
		// Temporal's own worker, which runs Schedules, has no token. It comes in here, by mutual TLS.
		primitives.InternalFrontendService: ports.InternalFrontend,
		primitives.HistoryService:          ports.History,
		primitives.MatchingService:         ports.Matching,
		primitives.WorkerService:           ports.Worker,
	}
	cfg, err := temporalConfig(ctx, pg, ports, logger)
	if err != nil {
		return nil, err
	}
	// Static hosts replace gossip, whose ports have no authentication and which remembers dead members.
	hosts := map[primitives.ServiceName]static.Hosts{}
	for name, port := range services {
		hosts[name] = static.SingleLocalHost(Loopback(port))
		cfg.Services[string(name)] = config.Service{RPC: config.RPC{GRPCPort: port, BindOnIP: "127.0.0.1"}}
	}

	server, err := temporal.NewServer(
		temporal.WithConfig(cfg),
		temporal.ForServices(temporal.Services),
		temporal.WithStaticHosts(hosts),
		temporal.WithLogger(logger),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		temporal.WithAuthorizer(gate),
		temporal.WithClaimMapper(func(*config.Config) authorization.ClaimMapper { return gate }),
		temporal.WithDynamicConfigClient(tuning()),
	)
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start Temporal: %w", err)
	}
	return server, nil
}

func temporalConfig(ctx context.Context, pg *postgres.Server, ports Ports, logger log.Logger) (*config.Config, error) {
	var core, visibility *config.SQL
	var both errgroup.Group
	both.Go(func() (err error) {
		core, err = temporalDatabase(ctx, pg, "temporal", "postgresql/v12/temporal", logger)
		return err
	})
	both.Go(func() (err error) {
		visibility, err = temporalDatabase(ctx, pg, "temporal_visibility", "postgresql/v12/visibility", logger)
		return err
	})
	if err := both.Wait(); err != nil {
		return nil, err
	}
	internode, err := internodeTLS()
	if err != nil {
		return nil, err
	}
	const clusterName = "active"
	return &config.Config{
		Global: config.Global{TLS: config.RootTLS{Internode: internode}},
		Persistence: config.Persistence{
			DefaultStore: "core", VisibilityStore: "visibility", NumHistoryShards: historyShards,
			DataStores: map[string]config.DataStore{"core": {SQL: core}, "visibility": {SQL: visibility}},
		},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10, MasterClusterName: clusterName, CurrentClusterName: clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: Loopback(ports.Frontend)},
			},
		},
		DCRedirectionPolicy: config.DCRedirectionPolicy{Policy: "noop"},
		Services:            map[string]config.Service{},
	}, nil
}

// tuning trades a cluster's throughput for one user's latency and memory.
func tuning() dynamicconfig.StaticClient {
	return dynamicconfig.StaticClient{
		// The default of 20 polls a second adds up to 50 ms to each activity.
		dynamicconfig.TransferProcessorMaxPollRPS.Key(): 2000,
		// No timer fires sooner than this. The default of a second delays every retry after a crash.
		dynamicconfig.TimerProcessorMaxTimeShift.Key():          100 * time.Millisecond,
		dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():  1,
		dynamicconfig.MatchingNumTaskqueueWritePartitions.Key(): 1,
		dynamicconfig.WorkflowIdReuseMinimalInterval.Key():      time.Duration(0),
		// A restart goes through every task since the last checkpoint again, before any new one.
		dynamicconfig.TransferProcessorUpdateAckInterval.Key():   checkpointInterval,
		dynamicconfig.TimerProcessorUpdateAckInterval.Key():      checkpointInterval,
		dynamicconfig.VisibilityProcessorUpdateAckInterval.Key(): checkpointInterval,
		// The first start waits for this, once for the namespace and once for its search attributes.
		dynamicconfig.NamespaceCacheRefreshInterval.Key(): time.Second,
		dynamicconfig.HistoryCacheHostLevelMaxSize.Key():  4096,
		// By default these are 2,200 goroutines, which would only queue for a few connections.
		dynamicconfig.TransferProcessorSchedulerWorkerCount.Key():               64,
		dynamicconfig.TimerProcessorSchedulerWorkerCount.Key():                  32,
		dynamicconfig.MemoryTimerProcessorSchedulerWorkerCount.Key():            8,
		dynamicconfig.VisibilityProcessorSchedulerWorkerCount.Key():             2,
		dynamicconfig.ReplicationProcessorSchedulerWorkerCount.Key():            1,
		dynamicconfig.ReplicationLowPriorityProcessorSchedulerWorkerCount.Key(): 1,
		// Else a workflow that is deleted as it closes may be put back in the list.
		dynamicconfig.VisibilityProcessorEnsureCloseBeforeDelete.Key(): true,
		// Without this a stopping worker waits out its long polls.
		dynamicconfig.EnableCancelWorkerPollsOnShutdown.Key(): true,
	}
}

func temporalLogger(output io.Writer) log.Logger {
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime = zapcore.RFC3339NanoTimeEncoder
	core := zapcore.NewCore(zapcore.NewJSONEncoder(encoding), zapcore.AddSync(output), zapcore.WarnLevel)
	// A lost database makes every shard and queue say the same thing, over and over.
	sampled := zapcore.NewSamplerWithOptions(core, 10*time.Second, 5, 0)
	return log.NewZapLogger(zap.New(sampled, zap.ErrorOutput(zapcore.AddSync(io.Discard))))
}
