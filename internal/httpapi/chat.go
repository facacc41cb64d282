package httpapi

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/archive"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
)

// partingTimeout bounds what is done for a client that may have gone.
const partingTimeout = 10 * time.Second

// exchange is a chat request with its task.
type exchange struct {
	*server
	task  api.Task
	asked digest
}

func (s *server) chat(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	request, err := readChatRequest(w, r)
	if err != nil {
		return err
	}
	d, err := request.dialogue()
	if err != nil {
		return err
	}
	o, err := s.chatOrder(r, d, request.Herma.taskOptions)
	if err != nil {
		return err
	}
	started, repeated, err := s.start(ctx, o)
	if err != nil {
		return err
	}
	nameTask(w, started, repeated)
	e := exchange{server: s, task: started, asked: d.asked}
	switch {
	case ctx.Err() != nil:
		e.noteGone(ctx)
	case request.Stream:
		// A client that sends a key means to come back after a broken connection.
		e.stream(ctx, w, request.StreamOptions.IncludeUsage, o.Key == "")
	default:
		return e.answer(ctx, w)
	}
	return nil
}

func (s *server) chatOrder(r *http.Request, d dialogue, options taskOptions) (o order, err error) {
	if o.Request, err = options.request(); err != nil {
		return o, err
	}
	o.Prompt, o.Images, o.Attended = d.prompt, d.images, true
	o.fingerprint = fingerprint(d.asked, d.instructions, options)
	o.accept = func(tx pgx.Tx, turn task.Turn) error { return d.accept(r.Context(), tx, turn) }
	// OpenAI's clients send no key, but they count their attempts.
	retries, _ := strconv.Atoi(r.Header.Get("X-Stainless-Retry-Count"))
	o.findRepeat = func(q *store.Queries) (string, error) {
		return q.RejoinAPIRequest(r.Context(), store.RejoinAPIRequestParams{Listener: s.listener, Fingerprint: o.fingerprint, IsRetry: retries > 0})
	}
	o.Key, err = idempotencyKey(r)
	return o, err
}

// answer responds once the task has ended. If the client goes first, the task goes on, for its retry to find.
func (e exchange) answer(ctx context.Context, w http.ResponseWriter) error {
	ended, err := e.Client.Wait(ctx, e.task.ID)
	if err != nil || ctx.Err() != nil {
		e.noteGone(ctx)
		return err
	}
	if failure := failureOf(ended); failure != nil {
		e.noteAnswered(ctx, "")
		return failure
	}
	reply := completionOf(ended)
	e.noteAnswered(ctx, reply.Choices[0].Message.Content)
	writeJSON(w, http.StatusOK, reply)
	return nil
}

// stream tells the task as it runs. With stoppable, a client that hangs up cancels it, which is all that a front end's stop button does.
func (e exchange) stream(ctx context.Context, w http.ResponseWriter, withUsage, stoppable bool) {
	out := openStream(w, keepAliveInterval)
	defer out.close()
	out.data(chunkOf(e.task, delta{Role: roleAssistant, Content: new("")}, nil))
	told := narration{send: func(piece string) { out.data(chunkOf(e.task, delta{Content: &piece}, nil)) }}
	ended, err := e.Client.Follow(ctx, e.task.ID, func(event api.Event) {
		if told.tell(event); event.Kind == api.EventToolCall || event.Kind == api.EventNotice {
			out.comment(event.Text)
		}
	})
	switch {
	case ctx.Err() != nil && stoppable && !e.isStopping():
		e.noteAnswered(ctx, told.whole.String())
		e.parting(ctx, func(ctx context.Context) error { return e.Client.Cancel(ctx, e.task.ID) })
		return
	case ctx.Err() != nil:
		e.noteGone(ctx)
		return
	case err != nil:
		e.noteGone(ctx)
		out.data(errorBody{problemOf(err)})
		return
	}
	if failure := failureOf(ended); failure != nil {
		e.noteAnswered(ctx, told.whole.String())
		out.data(errorBody{failure})
		return
	}
	told.conclude(ended)
	e.noteAnswered(ctx, told.whole.String())
	out.data(chunkOf(ended, delta{}, new(finishReason(ended))))
	if withUsage {
		out.data(usageChunkOf(ended))
	}
	out.write("data: [DONE]\n\n")
}

// noteAnswered comes before the response ends, so that the client's next request finds its conversation.
func (e exchange) noteAnswered(ctx context.Context, content string) {
	var history digest
	if content != "" {
		history = e.asked.then(archive.Said{Role: roleAssistant, Text: content})
	}
	e.parting(ctx, func(ctx context.Context) error { return e.DB.NoteAPIAnswered(ctx, e.task.ID, string(history)) })
}

func (e exchange) noteGone(ctx context.Context) {
	if !e.isStopping() {
		e.parting(ctx, func(ctx context.Context) error { return e.DB.NoteAPIClientGone(ctx, e.task.ID) })
	}
}

// parting does what must outlast the connection, and is not worth an answer.
func (e exchange) parting(ctx context.Context, do func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), partingTimeout)
	defer cancel()
	if err := do(ctx); err != nil {
		slog.Warn("close a chat completion", "task", e.task.ID, "error", err)
	}
}

func (s *server) isStopping() bool {
	select {
	case <-s.stopping:
		return true
	default:
		return false
	}
}
