package gateway

import (
	"context"
	"fmt"
	"strings"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/slash"
	"github.com/herma-agent/herma/internal/task"
)

// The help for the commands that only a chat app has: everyone's, and the owner's.
const (
	chatHelp  = "\n- `/queue TEXT` Send a message as a turn of its own, after the running one\n- `/whoami` Show your id, and this chat's"
	ownerHelp = "\n- `/sethome` Make this the chat for messages that name only the app"
)

// command runs a slash command at most once: /undo, run again, would take back another turn.
func (in *incoming) command(ctx context.Context, line string) (outcome, error) {
	word := strings.Fields(line)[0]
	name, args := strings.ToLower(word), strings.TrimSpace(strings.TrimPrefix(line, word))
	switch {
	case name == "/start": // Telegram sends it when a chat is opened.
		return outcome{reply: "Hello. Tell me what you need, or see /help."}, nil
	case name == "/whoami":
		return outcome{reply: in.introduce()}, nil
	case name == "/sethome":
		return in.setHome()
	case name == "/queue" && args == "":
		return outcome{}, task.Invalid("use it as /queue TEXT")
	case name == "/queue":
		return in.prompt(ctx, args, false)
	case in.row.Intent == name:
		return outcome{reply: "I was interrupted during " + word + ", so it may or may not have had its effect. Check before you repeat it."}, nil
	}
	if err := in.intend(ctx, name); err != nil {
		return outcome{}, err
	}
	done, err := slash.Run(ctx, slash.State{Client: in.client, Request: in.request, Audience: in.audience}, line)
	if err != nil {
		return outcome{}, err
	}
	in.request = done.Request
	result := outcome{reply: done.Text}
	switch {
	case done.Follow != nil:
		result.started, result.owed = *done.Follow, owesAnswer
	case done.Background != nil:
		result.started, result.owed = *done.Background, owesReport
	case name == "/help" && in.isFromOwner():
		result.reply += chatHelp + ownerHelp
	case name == "/help":
		result.reply += chatHelp
	}
	return result, nil
}

// setHome goes by the sender, so that an owner can choose a group.
func (in *incoming) setHome() (outcome, error) {
	if !in.isFromOwner() {
		return outcome{}, task.Invalid("only my owner can choose the home chat")
	}
	reply := "This is the home chat now: what is sent to `" + in.app + "` comes here."
	if !in.direct {
		reply += " Everyone here will read it."
	}
	return outcome{reply: reply}, config.Set(in.Home, "platforms."+in.app+".home_channel", strings.TrimPrefix(in.to.String(), in.app+":"))
}

func (in *incoming) introduce() string {
	standing := "I have my owner's memory here."
	if in.audience != "" {
		standing = "I keep a separate memory here."
	}
	return fmt.Sprintf("You are `%s`, and this chat is `%s`. %s", in.sender(), in.to, standing)
}
