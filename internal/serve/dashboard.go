package serve

import (
	"net/http"

	"github.com/herma-agent/herma/internal/access"
	"github.com/herma-agent/herma/internal/dashboard"
)

func (p *process) dashboard(token access.Token) http.Handler {
	return dashboard.New(dashboard.Options{
		Home: p.Home, Token: token, DB: p.worker.Dispatcher().DB, Client: p.client, Keys: p.keys, Services: p.info.Services,
	})
}
