package stack

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/server/common/api"
	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/config"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/herma-agent/herma/internal/access"
)

// tokenGate admits whoever has the root home's token, and Temporal's own services, which come through the internal
// frontend with claims of their own. A profile's token opens only its namespace. Unlike Temporal's default
// authorizer it makes no exception for system information.
type tokenGate struct {
	owner access.Token
	// profiles maps a namespace to its [access.Token].
	profiles sync.Map
}

func (g *tokenGate) GetClaims(info *authorization.AuthInfo) (*authorization.Claims, error) {
	if g.owner.Accepts(info.AuthToken) {
		return &authorization.Claims{Subject: "owner", System: authorization.RoleAdmin}, nil
	}
	for namespace, token := range g.profiles.Range {
		if token.(access.Token).Accepts(info.AuthToken) {
			return &authorization.Claims{Subject: "profile", Namespaces: map[string]authorization.Role{namespace.(string): authorization.RoleAdmin}}, nil
		}
	}
	return nil, errors.New("wrong token")
}

// greetings are the calls that a client makes outside any namespace.
var greetings = []string{
	workflowservice.WorkflowService_GetSystemInfo_FullMethodName,
	workflowservice.WorkflowService_GetClusterInfo_FullMethodName,
	grpc_health_v1.Health_Check_FullMethodName,
}

func (*tokenGate) Authorize(_ context.Context, claims *authorization.Claims, target *authorization.CallTarget) (authorization.Result, error) {
	if claims != nil && (claims.System == authorization.RoleAdmin || slices.Contains(greetings, target.APIName) && len(claims.Namespaces) > 0 ||
		claims.Namespaces[target.Namespace] == authorization.RoleAdmin && !strings.HasPrefix(target.APIName, api.AdminServicePrefix)) {
		return authorization.Result{Decision: authorization.DecisionAllow}, nil
	}
	return authorization.Result{
		Decision: authorization.DecisionDeny,
		Reason:   "send `authorization: Bearer` with the contents of the token_file in `herma status`, and use the namespace there",
	}, nil
}

// internodeTLS makes the mutual TLS that guards the services' internal ports. All of them
// run in this process, so the key is new at each start and never leaves memory.
func internodeTLS() (config.GroupTLS, error) {
	const name = "temporal.herma.invalid"
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return config.GroupTLS{}, err
	}
	template := &x509.Certificate{
		DNSNames: []string{name},
		// The clock of a machine that has just booted may yet jump either way.
		NotBefore:             time.Unix(0, 0),
		NotAfter:              time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	template.Subject.CommonName = name
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return config.GroupTLS{}, err
	}
	key, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return config.GroupTLS{}, err
	}
	encode := func(kind string, der []byte) string {
		return base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	trusted := []string{encode("CERTIFICATE", certificate)}
	return config.GroupTLS{
		Server: config.ServerTLS{CertData: trusted[0], KeyData: encode("PRIVATE KEY", key), ClientCAData: trusted, RequireClientAuth: true},
		Client: config.ClientTLS{ServerName: name, RootCAData: trusted},
	}, nil
}
