package daemon

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"google.golang.org/grpc"

	"github.com/herma-agent/herma/internal/config"
)

// Services says how to reach the database, Temporal and Meilisearch. It holds secrets.
type Services struct {
	PostgresDSN string
	Temporal    config.Temporal
	// Meilisearch is zero if there is none.
	Meilisearch config.Meilisearch
	// Host names this machine among the workers of an outside Temporal. It is empty for the embedded one.
	Host string
}

// Configured returns the outside services that cfg names.
func Configured(cfg *config.Config) Services {
	services := Services{PostgresDSN: cfg.Postgres.DSN, Temporal: cfg.Temporal}
	if cfg.Temporal.Address != "" {
		name, _ := os.Hostname()
		services.Host = cmp.Or(cfg.Worker.Host, name, "localhost")
	}
	if outside := cfg.Search.Meilisearch; outside.Enabled && outside.URL != "" {
		services.Meilisearch = outside
	}
	return services
}

// TemporalOptions returns the options of a Temporal client.
func (s Services) TemporalOptions(logger *slog.Logger) (client.Options, error) {
	options := client.Options{HostPort: s.Temporal.Address, Namespace: s.Temporal.Namespace, Logger: log.NewStructuredLogger(logger)}
	options.ConnectionOptions.DialOptions = []grpc.DialOption{grpc.WithChainUnaryInterceptor(awaitHeartbeats)}
	if s.Host == "" {
		// On loopback the default, gzip, only costs time.
		options.ConnectionOptions.GrpcCompression = &client.GrpcCompressionNone{}
	}
	if s.Temporal.APIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(s.Temporal.APIKey)
	}
	settings := s.Temporal.TLS
	secure := s.Temporal.APIKey != "" || settings != config.TLS{}
	if settings.Enabled != nil {
		secure = *settings.Enabled
	}
	if !secure {
		options.ConnectionOptions.TLSDisabled = true
		return options, nil
	}
	var err error
	options.ConnectionOptions.TLS, err = loadTLS(settings)
	return options, err
}

// DialTemporal connects to Temporal.
func (s Services) DialTemporal(ctx context.Context, logger *slog.Logger) (client.Client, error) {
	options, err := s.TemporalOptions(logger)
	if err != nil {
		return nil, err
	}
	temporal, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("connect to Temporal at %s (see temporal.address, temporal.api_key and temporal.tls): %w", s.Temporal.Address, err)
	}
	return temporal, nil
}

// awaitHeartbeats waits for a heartbeat's answer as long as Temporal waits for the heartbeat. The SDK cancels
// the activity after a second, so a busy server would fail attempts, and be made busier by their retries.
func awaitHeartbeats(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if method == workflowservice.WorkflowService_RecordActivityTaskHeartbeat_FullMethodName {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
	}
	return invoke(ctx, method, request, reply, conn, options...)
}

func loadTLS(settings config.TLS) (*tls.Config, error) {
	secure := &tls.Config{ServerName: settings.ServerName, MinVersion: tls.VersionTLS12}
	if settings.CAFile != "" {
		authorities, err := os.ReadFile(settings.CAFile)
		if err != nil {
			return nil, fmt.Errorf("temporal.tls.ca_file: %w", err)
		}
		secure.RootCAs = x509.NewCertPool()
		if !secure.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("temporal.tls.ca_file: %s holds no PEM certificate", settings.CAFile)
		}
	}
	if settings.CertFile != "" || settings.KeyFile != "" {
		pair, err := tls.LoadX509KeyPair(settings.CertFile, settings.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("temporal.tls.cert_file and key_file: %w", err)
		}
		secure.Certificates = []tls.Certificate{pair}
	}
	return secure, nil
}
