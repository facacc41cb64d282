package gateway

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/outbox"
	"github.com/herma-agent/herma/internal/question"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

const (
	// maxShownCommand is the longest command that gets buttons. Nobody should approve what they have not seen whole.
	maxShownCommand = 8000
	maxLabelChars   = 40
	denial          = "deny"
)

// button carries the id of what it answers, so that it can answer nothing else.
func button(label, id, choice string) platform.Button {
	return platform.Button{Label: text.Preview(label, maxLabelChars), Data: id + " " + choice}
}

// approvalRequests ask an owner. A guest who is alone with the bot cannot answer, so they are told to wait, and the home chat is asked.
func approvalRequests(cfg *config.Config, in place, asked api.Approval) (messages []outbox.Message) {
	m := outbox.Message{Key: "ask/" + asked.ID, To: in.to, SessionID: asked.SessionID, InTurn: true}
	notice := m
	notice.Key, notice.Text = "wait/"+asked.ID, "A command waits for my owner's approval."
	switch home, err := outbox.Home(cfg.Bot(in.to.App)); {
	case len(asked.Command) > maxShownCommand || in.audience != "" && in.direct && err != nil:
		notice.Text += " `herma approvals list` shows it."
		return []outbox.Message{notice}
	case in.audience != "" && in.direct:
		messages = append(messages, notice)
		m.To, m.Text = home, "For `"+in.source+"`: "
	}
	m.Text += fmt.Sprintf("**May I run this?** It %s.\n\n%s\nIn %s, on %s.", asked.Reason, fenced(asked.Command), asked.Dir, asked.Place)
	m.Asks, m.Buttons = asked.ID, []platform.Button{
		button("Once", asked.ID, string(api.Once)), button("This conversation", asked.ID, string(api.ForSession)),
		button("Always", asked.ID, string(api.Always)), button("Deny", asked.ID, denial),
	}
	return append(messages, m)
}

// fenced is a code block that no content can end early, with control characters spelled out.
func fenced(command string) string {
	fence := "```"
	for strings.Contains(command, fence) {
		fence += "`"
	}
	return fence + "\n" + text.Literal(command) + "\n" + fence
}

func questionRequest(in place, userID string, asked api.Question) outbox.Message {
	m := outbox.Message{Key: "ask/" + asked.ID, To: in.to, Text: asked.Text + "\n", SessionID: asked.SessionID, InTurn: true, Asks: asked.ID, Answerer: userID}
	for i, choice := range asked.Choices {
		m.Text += fmt.Sprintf("\n%d. %s", i+1, choice)
		if !asked.MultiSelect {
			m.Buttons = append(m.Buttons, button(choice, asked.ID, strconv.Itoa(i+1)))
		}
	}
	if asked.MultiSelect {
		m.Text += "\n\nAnswer with numbers, such as 1, 2, or in your own words."
	}
	return m
}

// press takes a button's answer. Giving the same one again changes nothing, so it may be repeated.
func (in *incoming) press(ctx context.Context) (outcome, error) {
	id, choice, _ := strings.Cut(in.event.Pressed, " ")
	// Some apps let a client make up a button's data, so the id must have been put to this chat.
	answerer, err := in.DB.OutgoingThatAsks(ctx, store.OutgoingThatAsksParams{App: in.app, ChatID: in.to.Chat, Asks: id})
	if errors.Is(err, store.ErrNotFound) {
		return outcome{}, task.Invalid("that button answers nothing in this chat")
	} else if err != nil {
		return outcome{}, err
	}
	if answerer != in.event.UserID && !in.isFromOwner() {
		return outcome{}, task.Invalid("that is not yours to answer")
	}
	var reply string
	if question.IsID(id) {
		reply, err = in.choose(ctx, id, choice)
	} else {
		reply, err = in.decide(ctx, api.Answer{ID: id, By: in.sender()}, choice)
	}
	return outcome{reply: reply, replaces: in.event.MessageID}, err
}

func (in *incoming) choose(ctx context.Context, id, choice string) (string, error) {
	asked, err := question.Find(ctx, in.DB.Queries, id)
	if err != nil {
		return "", err
	}
	number, _ := strconv.Atoi(choice)
	if number < 1 || number > len(asked.Choices) {
		return "", task.Invalid("the question has no such choice")
	}
	// Its words, since a choice may itself be a number.
	answered, err := in.client.Reply(ctx, api.Reply{ID: id, Text: asked.Choices[number-1]})
	return asked.Text + "\n\n**Answered:** " + answered.Answer, err
}

func (in *incoming) decide(ctx context.Context, answer api.Answer, choice string) (string, error) {
	verdict := "Denied"
	if choice != denial {
		answer.Approve, answer.Scope = true, api.Scope(choice)
		verdict = "Approved" + map[api.Scope]string{api.ForSession: " for this conversation", api.Always: " always"}[answer.Scope]
	}
	settled, err := in.client.Answer(ctx, answer)
	if settled.Status == api.Expired {
		verdict, err = "Expired, and not run", nil
	}
	return "**" + verdict + ":**\n\n" + fenced(settled.Command), err
}
