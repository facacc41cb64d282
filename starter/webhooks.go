package starter

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/routine"
	"github.com/herma-agent/herma/internal/text"
)

// WithSecret has a webhook that is added or edited check this secret. It is kept in .env, and not in the database.
func (r Routines) WithSecret(secret string) Routines {
	r.secret = secret
	return r
}

// located gives a webhook its address.
func (r Routines) located(ctx context.Context, one api.Routine) api.Routine {
	if one.Kind == api.Webhook && !r.client.isInside() {
		if info, err := daemon.Attach(ctx, r.client.home, daemon.Quick); err == nil {
			one.URL = info.HTTPURL + routine.RoutesPath + one.Name
		}
	}
	return one
}

// WebhookPattern is the route of [Client.ServeWebhook]. It needs no token, since each webhook checks a secret of its own.
const WebhookPattern = routine.RoutesPath + "{name...}"

// uploadTimeout is how long a sender has for a delivery's body.
const uploadTimeout = 30 * time.Second

// ServeWebhook takes a delivery. It answers 202 only once the run is stored.
func (c *Client) ServeWebhook(w http.ResponseWriter, request *http.Request) {
	if request.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "A webhook takes only POST.", http.StatusMethodNotAllowed)
		return
	}
	ctx, control := request.Context(), http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(uploadTimeout)) // Not every server has deadlines.
	var receipt routine.Receipt
	l, err := c.greet(ctx, true)
	if err == nil {
		delivery := routine.Delivery{Route: strings.TrimSuffix(request.PathValue("name"), "/"), Header: request.Header, Body: request.Body}
		receipt, err = routine.Receive(ctx, l.DB.Queries, delivery, func(variable string) (string, error) {
			cfg, err := config.Load(c.home)
			if err != nil {
				return "", err
			}
			return cfg.Getenv(variable), nil
		})
	}
	if err != nil {
		// The reason may name paths and addresses, so it is for the log alone.
		slog.Warn("webhook not accepted", "error", err)
		receipt = routine.Receipt{Code: http.StatusServiceUnavailable, Status: "refused", Reason: "the delivery could not be stored: send it again"}
	}
	if receipt.Code == http.StatusTooManyRequests || receipt.Code == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "60")
	}
	w.Header().Set("Content-Type", "application/json")
	answer := text.JSON(receipt) + "\n"
	w.Header().Set("Content-Length", strconv.Itoa(len(answer)))
	w.WriteHeader(receipt.Code)
	_, _ = io.WriteString(w, answer) // The sender has gone.
	if receipt.RoutineID != "" {
		// A sender gives up within seconds, so it is not kept waiting for Temporal.
		_ = control.Flush()
		l.startRuns(ctx, receipt.RoutineID)
	}
}
