package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"github.com/herma-agent/herma/internal/gateway/platform"
)

// messageEvent gives a post the same key as a message, as a mention, in a retry and in the history.
func (l *listener) messageEvent(ctx context.Context, m slackapi.Msg) (platform.Event, bool) {
	spoken := (m.Type == "message" || m.Type == "app_mention") && slices.Contains([]string{"", "file_share", "thread_broadcast", "me_message"}, m.SubType)
	// An edit that adds the bot's name comes as a mention.
	edit := m.Type == "app_mention" && m.Edited != nil
	if !spoken || edit || m.BotID != "" || m.User == "" || m.User == l.self || m.User == "USLACKBOT" {
		return platform.Event{}, false
	}
	event := platform.Event{
		Key: m.Channel + "/" + m.Timestamp, Chat: chatOf(m), Direct: isDirect(m.Channel),
		UserID: m.User, UserName: l.name(ctx, m.User), MessageID: m.Timestamp,
	}
	event.Text, event.Addressed = l.words(m.Text)
	// Slack's only way to answer a message is a thread under it.
	if m.ParentUserId == l.self {
		event.RepliesTo = event.Chat.Thread
	}
	event.Addressed = event.Addressed || event.Direct || event.RepliesTo != ""
	for _, file := range m.Files {
		event.Attachments = append(event.Attachments, platform.Attachment{
			Kind: platform.KindOf(file.Mimetype), Name: file.Name, Size: int64(file.Size), Ref: cmp.Or(file.URLPrivateDownload, file.URLPrivate),
		})
	}
	return event, event.Text != "" || len(event.Attachments) > 0
}

func chatOf(m slackapi.Msg) platform.Chat {
	if m.ThreadTimestamp == m.Timestamp { // A message that has a thread is not in it.
		return platform.Chat{ID: m.Channel}
	}
	return platform.Chat{ID: m.Channel, Thread: m.ThreadTimestamp}
}

// reference matches a link or a mention, with or without a label.
var reference = regexp.MustCompile(`<([^<>|]+)(?:\|([^<>]*))?>`)

// words returns a message as it was typed, without the bot's name.
func (l *listener) words(source string) (words string, mentioned bool) {
	words = reference.ReplaceAllStringFunc(source, func(whole string) string {
		match := reference.FindStringSubmatch(whole)
		target, label := match[1], match[2]
		switch {
		case target == "@"+l.self:
			mentioned = true
			return ""
		case target[0] == '@', target[0] == '#':
			return target[:1] + cmp.Or(label, target[1:])
		case target[0] == '!':
			return cmp.Or(label, "@"+target[1:])
		case label == "":
			return target
		case slices.Contains([]string{label, "http://" + label, "mailto:" + label, "tel:" + label}, target): // Slack made the link, as it does of "main.py".
			return label
		}
		return label + " (" + target + ")"
	})
	return strings.TrimSpace(unescape(words)), mentioned
}

// name gives up soon, since Slack waits three seconds for an acknowledgement.
func (l *listener) name(ctx context.Context, id string) string {
	if name, known := l.names[id]; known {
		return name
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	user, err := l.api.GetUserInfoContext(ctx, id)
	if err == nil {
		l.names[id] = user.Name
	} else if errors.Is(l.explain(err), platform.ErrRefused) {
		l.names[id] = ""
	}
	return l.names[id]
}

func pressEvent(payload json.RawMessage) (platform.Event, bool) {
	var press struct {
		Type      string                        `json:"type"`
		User      struct{ ID, Username string } `json:"user"`
		Container slackapi.Container            `json:"container"`
		Message   struct {
			Thread string `json:"thread_ts"`
		} `json:"message"`
		Actions []struct {
			Value string `json:"value"`
			At    string `json:"action_ts"`
		} `json:"actions"`
	}
	if json.Unmarshal(payload, &press) != nil || press.Type != "block_actions" || len(press.Actions) == 0 || press.Actions[0].Value == "" {
		return platform.Event{}, false
	}
	m := slackapi.Msg{Channel: press.Container.ChannelID, Timestamp: press.Container.MessageTs, ThreadTimestamp: press.Message.Thread}
	return platform.Event{
		Key: "press/" + press.User.ID + "/" + press.Actions[0].At, Chat: chatOf(m), Direct: isDirect(m.Channel), Addressed: true,
		UserID: press.User.ID, UserName: press.User.Username, MessageID: m.Timestamp, Pressed: press.Actions[0].Value,
	}, true
}

// commandEvent reads "/herma new" as "/new". Slack keeps a message that starts with a slash for commands that an app has registered.
func commandEvent(payload json.RawMessage) (platform.Event, bool) {
	var command slackapi.SlashCommand
	if json.Unmarshal(payload, &command) != nil {
		return platform.Event{}, false
	}
	return platform.Event{
		Key: "command/" + command.TriggerID, Chat: platform.Chat{ID: command.ChannelID}, Direct: isDirect(command.ChannelID), Addressed: true,
		UserID: command.UserID, UserName: command.UserName,
		Text: "/" + cmp.Or(strings.TrimPrefix(strings.TrimSpace(unescape(command.Text)), "/"), "help"),
	}, true
}
