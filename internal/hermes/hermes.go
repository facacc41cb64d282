// Package hermes moves a Hermes Agent home into a Herma home. It only reads the source, and only adds to the home.
//
// Each thing is written first and gets its receipt afterwards. So a run that was cut short finds the thing
// in place and goes on, and a later run does not bring back what the user has since changed or deleted.
package hermes

import (
	"context"
	"fmt"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/ledger"
	"github.com/herma-agent/herma/internal/lockfile"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
)

// Database calls do with a home's database, perhaps more than once. It is used only when there is something to store.
type Database func(ctx context.Context, do func(*store.Store) error) error

// Move says what to import, and where.
type Move struct {
	From     string
	To       home.Home
	DryRun   bool
	Database Database
	// ProfileDatabase returns the database of a profile's home, and what gives it up again.
	ProfileDatabase func(home.Home) (db Database, release func(context.Context) error)

	// bots maps each token that the move has met to the first profile that has it.
	bots map[string]string
}

// mover is one run for one home.
type mover struct {
	Move
	source   source
	receipts *receipts
	// config is the home's, once the source's has been merged into it.
	config *config.Config
	report api.HermesImport
	// webhookSettings are the source's.
	webhookSettings webhookSettings
}

// Import carries out a move. What is wrong with a part of the source goes in the report, and stops nothing else.
func Import(ctx context.Context, move Move) (api.HermesImport, error) {
	from, err := openSource(move.From, move.To)
	if err != nil {
		return api.HermesImport{}, err
	}
	move.bots = map[string]string{}
	return run(ctx, move, from, "")
}

func run(ctx context.Context, move Move, from source, profile string) (_ api.HermesImport, err error) {
	m := &mover{Move: move, source: from, report: api.HermesImport{
		Profile: profile, Source: from.dir, Home: string(move.To), DryRun: move.DryRun,
		Imported: map[api.ImportKind]int{}, Present: map[api.ImportKind]int{}, Notes: []api.ImportNote{},
	}}
	if !m.DryRun {
		if err := m.To.Create(); err != nil {
			return m.report, err
		}
		lock, err := lockfile.Wait(ctx, m.To.State("import.lock"))
		if err != nil {
			return m.report, err
		}
		defer lock.Close()
	}
	if m.receipts, err = readReceipts(m.To, m.DryRun); err != nil {
		return m.report, err
	}
	// Jobs come before skills, so that the curator never sees a skill without the job that protects it.
	steps := []func(context.Context) error{m.configuration, m.soul, m.scripts, m.jobs, m.adoptJobs, m.webhooks, m.memories, m.skills, m.taps, m.conversations, m.leftovers}
	if profile == "" {
		steps = append(steps, m.profiles)
	}
	for _, step := range steps {
		if err := ctx.Err(); err != nil {
			return m.report, err
		}
		if err := step(ctx); err != nil {
			return m.report, err
		}
	}
	return m.report, nil
}

func (m *mover) note(kind api.ImportKind, name string, outcome api.ImportOutcome, format string, args ...any) {
	m.report.Notes = append(m.report.Notes, api.ImportNote{
		Kind: kind, Name: text.Preview(name, 200), Outcome: outcome, Reason: text.Preview(fmt.Sprintf(format, args...), 500),
	})
}

// failed notes an error, if there is one.
func (m *mover) failed(kind api.ImportKind, name string, err error) bool {
	if err != nil {
		m.note(kind, name, api.ImportFailed, "%v", err)
	}
	return err != nil
}

// settle counts a thing that is in the home now, and gives it its receipt.
func (m *mover) settle(t thing, added bool) error {
	if added {
		m.report.Imported[t.kind]++
	} else {
		m.report.Present[t.kind]++
	}
	return m.receipts.add(t)
}

func (m *mover) settleAll(added []thing) error {
	for _, t := range added {
		if err := m.settle(t, true); err != nil {
			return err
		}
	}
	return nil
}

// broughtBefore reports whether an earlier run has settled a thing, and if so accounts for it.
func (m *mover) broughtBefore(t thing) bool {
	seen, same := m.receipts.find(t)
	if seen && same {
		m.report.Present[t.kind]++
	} else if seen {
		m.note(t.kind, t.name, api.ImportKept, "it was imported before, and has changed in the source since")
	}
	return seen
}

// withLedger does nothing in a dry run.
func (m *mover) withLedger(ctx context.Context, do func(*ledger.Ledger) error) error {
	if m.DryRun {
		return nil
	}
	return m.Database(ctx, func(db *store.Store) error {
		book, err := ledger.New(db, m.To)
		if err != nil {
			return err
		}
		return do(book)
	})
}

const cause = "imported from Hermes Agent"
