package dashboard

import (
	"os"
	"path"
	"slices"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/memory"
)

// memoryFile is one of the two files, with its fill in characters. Its Limit is zero if it is turned off.
type memoryFile struct {
	Target      memory.Target
	Name        string
	Size, Limit int
	Entries     []api.MemoryEntry
}

// Fill may be more than 1, after an undo or an edit by hand.
func (f memoryFile) Fill() float64 { return float64(f.Size) / float64(f.Limit) }

type memoryBody struct {
	// Tabs name the audiences that have a memory, if any has besides the owner.
	Tabs  []link
	Files []memoryFile
}

func (d *dashboard) memory(v visit) (page, error) {
	ctx := v.Context()
	if v.unreadable != nil {
		return page{}, v.unreadable
	}
	book, err := d.ledger()
	if err != nil {
		return page{}, err
	}
	audiences, err := d.DB.Audiences(ctx)
	if err != nil {
		return page{}, err
	}
	choices := []choice{{"", "Yours"}}
	for _, audience := range audiences {
		if _, err := os.Stat(d.Home.Path(path.Dir(memory.Files{Audience: audience}.Path(memory.Notes)))); err == nil {
			choices = append(choices, choice{audience, audience})
		}
	}
	var body memoryBody
	files := memory.Files{Ledger: book, Limits: memory.LimitsFrom(v.settings.Memory)}
	if files.Audience, body.Tabs, err = v.choose("of", choices...); err != nil {
		return page{}, err
	}
	entries, err := files.Origins(ctx)
	if err != nil {
		return page{}, err
	}
	for _, target := range memory.Targets {
		file, err := files.Read(ctx, target, "")
		if err != nil {
			return page{}, err
		}
		body.Files = append(body.Files, memoryFile{
			Target: target, Name: path.Base(files.Path(target)), Size: file.Entries.Size(), Limit: file.Limit,
			Entries: slices.DeleteFunc(slices.Clone(entries), func(e api.MemoryEntry) bool { return e.Target != string(target) }),
		})
	}
	return page{Template: "memory", Section: "Memory", Title: "Memory", Live: true, Body: body}, nil
}
