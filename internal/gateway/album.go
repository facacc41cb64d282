package gateway

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
)

// albumPause is the quiet after which an album counts as whole. No app says how many files one has.
const albumPause = time.Second

// gatherAlbum folds the other events of an album into its first, so that the files get one turn.
// While more may come, it returns how long to wait instead.
func (b *bot) gatherAlbum(ctx context.Context, first *store.ChatEvent) (wait time.Duration, err error) {
	// An attempt that was cut off may have started the turn, which then would lack the later files.
	if first.Intent != "" {
		return 0, nil
	}
	members, err := b.DB.AlbumOf(ctx, first.ID)
	if err != nil || len(members) == 0 {
		return 0, err
	}
	if quiet := time.Duration(members[len(members)-1].Age * float64(time.Second)); quiet < albumPause {
		return albumPause - quiet, nil
	}
	return 0, b.DB.InTx(ctx, func(q *store.Queries) error {
		var whole platform.Event
		if err := json.Unmarshal(members[0].Event, &whole); err != nil {
			return err
		}
		for _, member := range members[1:] {
			var event platform.Event
			if err := json.Unmarshal(member.Event, &event); err != nil {
				return err
			}
			whole.Text, whole.Attachments = strings.TrimSpace(whole.Text+"\n"+event.Text), append(whole.Attachments, event.Attachments...)
			if err := q.NoteEventHandled(ctx, store.NoteEventHandledParams{ID: member.ID}); err != nil {
				return err
			}
		}
		first.Event = []byte(text.JSON(whole))
		return q.SetChatEvent(ctx, first.ID, first.Event)
	})
}
