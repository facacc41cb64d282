package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/outbox"
	"github.com/herma-agent/herma/internal/sandbox"
	"github.com/herma-agent/herma/internal/store"
)

const (
	maxFilesSent = 10
	// sendPatience is how long a call waits to hear that its message is out. The outbox goes on trying after that.
	sendPatience = 10 * time.Second
)

// Post is the way from a call to the outbox.
type Post struct {
	DB *store.Queries
	// TaskID is the task whose chat is the origin, and SessionID the conversation that a reply continues.
	TaskID, SessionID string
}

type sendMessageParams struct {
	Action  string `json:"action,omitempty" jsonschema:"send by default. list shows the targets."`
	Target  string `json:"target,omitempty" jsonschema:"origin (the chat that this request came from), an app such as telegram (the user's home chat there), or APP:CHAT[:THREAD] with ids. The default is origin, else the home chat."`
	Message string `json:"message,omitempty" jsonschema:"Markdown. A line MEDIA:<path> attaches that file."`
}

func sendMessageTool() Tool {
	return define(spec[sendMessageParams]{
		name: "send_message",
		description: "Send text or files to a chat in Telegram, Slack or Discord. It cannot be taken back. " +
			"Your final answer reaches the user by itself, so use this only for files, for another chat, or for news in the middle of long work.",
		set:     MessagingSet,
		hint:    "files or text to the user's chat app",
		choices: map[string][]any{"action": {"send", "list"}},
		needs: func(r *Reach) error {
			if len(r.Config().Bots()) == 0 {
				return errors.New("no chat app is set up; the user can do that with `herma gateway setup`")
			}
			return nil
		},
		subject: func(p sendMessageParams) string { return p.Target + " " + p.Message },
		run:     sendMessage,
	})
}

// sendMessage needs no intent: the outbox takes each of the call's keys once.
func sendMessage(ctx context.Context, call *Call, p sendMessageParams) (Result, error) {
	usual, err := call.usualTargets(ctx)
	if err != nil {
		return Result{}, err
	}
	if p.Action == "list" {
		return success(map[string]any{"targets": usual}), nil
	}
	to, err := call.target(ctx, p.Target, usual)
	if err != nil {
		return refusal(ctx, err)
	}
	if err := call.maySend(p.Message); err != nil {
		return Result{}, err
	}
	messages, err := call.compose(ctx, p.Message, to)
	if err != nil {
		return refusal(ctx, err)
	}
	if err := call.Post.DB.InTx(ctx, func(q *store.Queries) error {
		for _, message := range messages {
			if err := outbox.Add(ctx, q, message); err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		return refusal(ctx, err)
	}
	return call.awaitSending(ctx, messages)
}

// chatTarget is a chat that needs no id.
type chatTarget struct {
	Target string `json:"target"`
	Chat   string `json:"chat"`
}

// usualTargets are the task's own chat, and for the owner the home chats.
func (c *Call) usualTargets(ctx context.Context) ([]chatTarget, error) {
	targets := []chatTarget{}
	if origin, err := outbox.OriginOf(ctx, c.Post.DB, c.Post.TaskID); err == nil {
		targets = append(targets, chatTarget{outbox.Origin, origin.String()})
	} else if !errors.Is(err, outbox.ErrNowhere) {
		return nil, err
	}
	for _, app := range config.ChatApps() {
		if home, err := outbox.Resolve(ctx, c.Post.DB, c.Config(), app, ""); err == nil && c.Policy.Audience == "" {
			targets = append(targets, chatTarget{app, home.String()})
		}
	}
	return targets, nil
}

// target keeps a guest, and a task that acts on untrusted text, to the usual chats.
func (c *Call) target(ctx context.Context, spec string, usual []chatTarget) (outbox.Address, error) {
	if spec == "" && len(usual) > 0 {
		spec = usual[0].Target
	}
	to, err := outbox.Resolve(ctx, c.Post.DB, c.Config(), cmp.Or(spec, outbox.Origin), c.Post.TaskID)
	switch {
	case err != nil:
		return to, err
	case to.IsLocal():
		return to, errors.New("local is no chat: put it in your answer")
	case c.Policy.Audience == "" && c.Policy.Sandbox.Level != sandbox.Strict:
		return to, nil
	}
	for _, allowed := range usual {
		if allowed.Chat == to.String() {
			return to, nil
		}
	}
	return to, errors.New("refused: this task may send only to the targets that the action list shows")
}

var mediaLine = regexp.MustCompile(`(?m)(?:^|[ \t])MEDIA:[ \t]*(\S.*?)[ \t\r]*$`)

// compose makes a message of the text, and one of each file.
func (c *Call) compose(ctx context.Context, markdown string, to outbox.Address) (messages []outbox.Message, err error) {
	add := func(m outbox.Message) {
		m.Key, m.To, m.SessionID = fmt.Sprint("tool/", c.ID, "/", len(messages)), to, c.Post.SessionID
		messages = append(messages, m)
	}
	attached, said := mediaLine.FindAllStringSubmatch(markdown, -1), strings.TrimSpace(mediaLine.ReplaceAllString(markdown, ""))
	switch {
	case said == "" && len(attached) == 0:
		return nil, errors.New("the message is empty")
	case len(said) > outbox.MaxTextBytes:
		return nil, fmt.Errorf("the message is longer than %d KiB: save it to a file, and attach that", outbox.MaxTextBytes>>10)
	case len(attached) > maxFilesSent:
		return nil, fmt.Errorf("one call attaches at most %d files", maxFilesSent)
	case said != "":
		add(outbox.Message{Text: said})
	}
	for _, match := range attached {
		name := strings.Trim(match[1], "\"'`<>")
		content, err := c.readInput(ctx, name)
		if err != nil {
			return nil, err
		}
		if len(content) == 0 {
			return nil, fmt.Errorf("%s is empty, and chat apps take no empty file", name)
		}
		if c.Secrets.Redact(string(content)) != string(content) {
			return nil, fmt.Errorf("refused: %s holds a secret, and secrets are not sent out", name)
		}
		add(outbox.Message{File: platform.File{Name: path.Base(name), Content: content}})
	}
	return messages, nil
}

func (c *Call) awaitSending(ctx context.Context, messages []outbox.Message) (Result, error) {
	sent := map[string]string{"status": string(outbox.Sent), "to": messages[0].To.String()}
	for until := time.Now().Add(sendPatience); len(messages) > 0; {
		switch state, err := outbox.StateOf(ctx, c.Post.DB, messages[0].Key); {
		case err != nil:
			return Result{}, err
		case state.Status == outbox.Sent:
			messages = messages[1:]
		case state.Status == outbox.Failed:
			return Failure(cmp.Or(messages[0].File.Name, "the text") + " was not sent: " + state.Why), nil
		case time.Now().After(until):
			sent["status"] = strings.TrimSpace("queued: it is sent as soon as the app takes it, so do not send it again. " + state.Why)
			return success(sent), nil
		default:
			time.Sleep(100 * time.Millisecond)
		}
	}
	return success(sent), nil
}
