package httpapi

import (
	"encoding/json"
	"net/http"
	"slices"
)

// chatRequest is the part of OpenAI's request that is read. The rest, such as temperature, is passed over.
type chatRequest struct {
	Messages      []chatMessage `json:"messages"`
	Stream        bool          `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	// User keeps apart the equal histories of a front end's users.
	User  string      `json:"user"`
	Herma chatOptions `json:"herma"`

	// These are read only to be refused.
	N              *int     `json:"n"`
	Logprobs       bool     `json:"logprobs"`
	Modalities     []string `json:"modalities"`
	ToolChoice     any      `json:"tool_choice"`
	FunctionCall   any      `json:"function_call"`
	ResponseFormat struct {
		Type string `json:"type"`
	} `json:"response_format"`
}

// chatOptions are Herma's own, so a slip in them is refused.
type chatOptions struct{ taskOptions }

func (o *chatOptions) UnmarshalJSON(data []byte) error { return decodeStrictly(data, &o.taskOptions) }

func readChatRequest(w http.ResponseWriter, r *http.Request) (request chatRequest, err error) {
	data, err := read(w, r, maxTaskBytes)
	if err != nil {
		return request, err
	}
	if err := json.Unmarshal(data, &request); err != nil {
		return request, explain(err)
	}
	return request, request.checkShape()
}

// checkShape refuses the parameters with which a caller counts on a shape of answer that the agent does not give.
func (c chatRequest) checkShape() error {
	forces := func(choice any) bool {
		mode, _ := choice.(string)
		return choice != nil && mode != "auto" && mode != "none"
	}
	const ownTools = "cannot force a call: the agent runs its own tools, and never calls the client's"
	var p *problem
	switch {
	case c.N != nil && *c.N != 1:
		p = invalid("n", "must be 1: a task has one answer")
	case c.Logprobs:
		p = invalid("logprobs", "are not available")
	case slices.Contains(c.Modalities, "audio"):
		p = invalid("modalities", "may only be text")
	case c.ResponseFormat.Type != "" && c.ResponseFormat.Type != "text":
		p = invalid("response_format", "may only be text: ask for the format in a message")
	case forces(c.ToolChoice):
		p = invalid("tool_choice", ownTools)
	case forces(c.FunctionCall):
		p = invalid("function_call", ownTools)
	default:
		return nil
	}
	p.Code = "unsupported_parameter"
	return p
}
