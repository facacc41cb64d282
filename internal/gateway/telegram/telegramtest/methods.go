package telegramtest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/standin"
)

type refusal struct {
	status      int
	description string
}

func badRequest(why string) *refusal { return &refusal{http.StatusBadRequest, "Bad Request: " + why} }

var ops = map[string]standin.Op{
	"sendMessage": standin.Send, "editMessageText": standin.Edit, "deleteMessage": standin.Delete,
	"sendDocument": standin.Upload, "sendChatAction": standin.Typing, "getUpdates": standin.Receive,
}

func (s *Server) serve(out http.ResponseWriter, request *http.Request) {
	_ = request.ParseMultipartForm(64 << 20) // A plain form is read all the same.
	var fault standin.Fault
	s.Lock()
	result, refused := s.call(request, &fault)
	s.Unlock()
	if refused == nil {
		s.Answer(out, request, fault, http.StatusOK, object{"ok": true, "result": result})
		return
	}
	body := object{"ok": false, "error_code": refused.status, "description": refused.description}
	if fault.With == standin.RateLimited {
		body["parameters"] = object{"retry_after": fault.Seconds()}
	}
	s.Answer(out, request, fault, refused.status, body)
}

func (s *Server) call(request *http.Request, fault *standin.Fault) (any, *refusal) {
	if !s.admits(request) {
		return nil, &refusal{http.StatusUnauthorized, "Unauthorized"}
	}
	method, chatID := request.PathValue("method"), request.FormValue("chat_id")
	pace := standin.Pace{Messages: 20, Within: 20 * time.Second} // One a second, with bursts.
	if strings.HasPrefix(chatID, "-") {
		pace.Within = time.Minute
	}
	switch *fault = s.Judge(ops[method], chatID, pace); fault.With {
	case standin.RateLimited:
		return nil, &refusal{http.StatusTooManyRequests, fmt.Sprintf("Too Many Requests: retry after %d", fault.Seconds())}
	case standin.Outage:
		return nil, &refusal{http.StatusServiceUnavailable, "Service Unavailable"}
	case standin.BadMarkup:
		if request.FormValue("parse_mode") != "" {
			return nil, badRequest("can't parse entities: Unexpected end tag at byte offset 0")
		}
	}
	switch method {
	case "getMe":
		return botObject(), nil
	case "getUpdates":
		return s.getUpdates(request, fault)
	case "getFile":
		return s.getFile(request.FormValue("file_id"))
	case "answerCallbackQuery":
		return true, nil
	}
	if ops[method] == "" {
		return nil, &refusal{http.StatusNotFound, "Not Found"}
	}
	room := s.Rooms[platform.Chat{ID: chatID, Thread: request.FormValue("message_thread_id")}]
	switch {
	case s.Rooms[platform.Chat{ID: chatID}] == nil:
		return nil, badRequest("chat not found")
	case room == nil:
		return nil, badRequest("message thread not found")
	case room.Blocked:
		return nil, &refusal{http.StatusForbidden, "Forbidden: bot was blocked by the user"}
	}
	switch ops[method] {
	case standin.Send:
		return s.sendMessage(room, request)
	case standin.Edit:
		return s.editMessageText(chatID, request)
	case standin.Delete:
		return s.deleteMessage(chatID, request.FormValue("message_id"))
	case standin.Upload:
		return s.sendDocument(room, request)
	}
	room.Typings++
	return true, nil
}

func (s *Server) sendMessage(room *standin.Room, request *http.Request) (any, *refusal) {
	message, refused := readMessage(request, "message is too long")
	if refused != nil {
		return nil, refused
	}
	message.ID = strconv.Itoa(s.Next())
	return messageObject(room, room.Add(message)), nil
}

func (s *Server) editMessageText(chatID string, request *http.Request) (any, *refusal) {
	room, entry := s.Find(chatID, request.FormValue("message_id"))
	message, refused := readMessage(request, "MESSAGE_TOO_LONG")
	switch {
	case entry == nil:
		return nil, badRequest("message to edit not found")
	case entry.Post != nil:
		return nil, badRequest("message can't be edited")
	case refused != nil:
		return nil, refused
	case message.Raw == entry.Raw && slices.Equal(message.Buttons, entry.Buttons):
		return nil, badRequest("message is not modified: specified new message content and reply markup are exactly the same as a current content and reply markup of the message")
	}
	entry.Replace(message)
	return messageObject(room, entry), nil
}

func (s *Server) deleteMessage(chatID, id string) (any, *refusal) {
	room, entry := s.Find(chatID, id)
	if entry == nil {
		return nil, badRequest("message to delete not found")
	}
	room.Remove(entry)
	return true, nil
}

func (s *Server) sendDocument(room *standin.Room, request *http.Request) (any, *refusal) {
	part, header, err := request.FormFile("document")
	if err != nil {
		return nil, badRequest("there is no document in the request")
	}
	defer part.Close()
	content, _ := io.ReadAll(part)
	switch {
	case len(content) == 0:
		return nil, badRequest("file must be non-empty")
	case len(content) > 50<<20:
		return nil, &refusal{http.StatusRequestEntityTooLarge, "Request Entity Too Large"}
	}
	return messageObject(room, room.Add(standin.Message{ID: strconv.Itoa(s.Next()), File: &platform.File{Name: header.Filename, Content: content}})), nil
}

func (s *Server) getFile(id string) (any, *refusal) {
	file, found := s.Files[id]
	switch {
	case !found:
		return nil, badRequest("invalid file_id")
	case len(file.Content) > 20<<20:
		return nil, badRequest("file is too big")
	}
	return object{"file_id": id, "file_unique_id": id, "file_size": len(file.Content), "file_path": "files/" + id}, nil
}

func readMessage(request *http.Request, tooLong string) (standin.Message, *refusal) {
	raw := request.FormValue("text")
	message := standin.Message{Raw: raw, Text: raw}
	var code []span
	switch request.FormValue("parse_mode") {
	case "":
		message.Plain = true
		_ = json.Unmarshal([]byte(request.FormValue("entities")), &code) // There may be none.
	case "HTML":
		var err error
		if message.Text, code, err = parseHTML(raw); err != nil {
			return message, badRequest("can't parse entities: " + err.Error())
		}
	default:
		return message, badRequest("unsupported parse_mode")
	}
	message.Pings = strings.Contains(raw, `href="tg://user`) || mentions(message.Text, code)
	switch {
	case strings.TrimSpace(message.Text) == "":
		return message, badRequest("message text is empty")
	case units(message.Text) > 4096:
		return message, badRequest(tooLong)
	}
	var markup struct {
		Rows [][]struct {
			Text string `json:"text"`
			Data string `json:"callback_data"`
		} `json:"inline_keyboard"`
	}
	if given := request.FormValue("reply_markup"); given != "" && (json.Unmarshal([]byte(given), &markup) != nil || markup.Rows == nil) {
		return message, badRequest("can't parse reply keyboard markup JSON object")
	}
	for _, button := range slices.Concat(markup.Rows...) {
		if button.Data == "" || len(button.Data) > 64 {
			return message, badRequest("BUTTON_DATA_INVALID")
		}
		message.Buttons = append(message.Buttons, platform.Button{Label: button.Text, Data: button.Data})
	}
	return message, nil
}
