package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/herma-agent/herma/internal/atomicfile"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
)

const maxManifestBytes = 1 << 20

// Archive is a backup that has been read to its end and found whole.
type Archive struct {
	manifest
	dir string
}

// Unpack reads a backup into a scratch folder in the home, and changes nothing else.
func Unpack(file string, h home.Home) (*Archive, error) {
	source, err := os.Open(file)
	if err != nil {
		return nil, task.Invalid("%v", err)
	}
	defer source.Close()
	if err := h.Create(); err != nil {
		return nil, err
	}
	archive := &Archive{}
	if archive.dir, err = os.MkdirTemp(h.State(), "restore-"); err != nil {
		return nil, err
	}
	if err := archive.unpack(source); err != nil {
		archive.Discard()
		return nil, fmt.Errorf("%s cannot be restored, and nothing was changed: %w", file, err)
	}
	return archive, nil
}

// Discard removes the scratch folder.
func (a *Archive) Discard() { _ = os.RemoveAll(a.dir) }

// Home is the unpacked home folder.
func (a *Archive) Home() home.Home { return home.Home(filepath.Join(a.dir, homeFolder)) }

func (a *Archive) unpack(source io.Reader) error {
	notBackup := errors.New("it is not a Herma backup")
	zipped, err := gzip.NewReader(source)
	if err != nil {
		return notBackup
	}
	entries := tar.NewReader(zipped)
	if first, err := entries.Next(); err != nil || first.Name != manifestName ||
		json.NewDecoder(io.LimitReader(entries, maxManifestBytes)).Decode(&a.manifest) != nil || a.SchemaVersion < 1 {
		return notBackup
	}
	if a.Format > format || a.SchemaVersion > store.LatestVersion() {
		return &store.NewerError{Found: a.SchemaVersion}
	}

	// The root refuses names and links that lead out of the scratch folder.
	root, err := os.OpenRoot(a.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			// The checksum comes last.
			_, err = io.Copy(io.Discard, zipped)
			return err
		}
		if err == nil {
			err = extract(root, header, entries)
		}
		if err != nil {
			return fmt.Errorf("it is damaged or cut short, or there is no room: %w", err)
		}
	}
}

func extract(root *os.Root, header *tar.Header, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(header.Name), 0o700); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeDir:
		return root.MkdirAll(header.Name, 0o700)
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, header.Name)
	}
	file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, header.FileInfo().Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func (a *Archive) topLevel() []string {
	entries, _ := os.ReadDir(string(a.Home()))
	var names []string
	for _, entry := range entries {
		if !slices.Contains(leftOut, entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Overwrites names what [Archive.InstallFiles] would replace in a home, apart from what a new home has.
func (a *Archive) Overwrites(h home.Home) []string {
	return slices.DeleteFunc(a.topLevel(), func(name string) bool {
		inside, err := os.ReadDir(h.Path(name))
		return name == ".gitignore" || errors.Is(err, fs.ErrNotExist) || err == nil && len(inside) == 0 || name+"/" == skill.Folder && skill.OnlyBundled(h)
	})
}

// InstallFiles moves the unpacked files into a home, in place of those with the same names.
func (a *Archive) InstallFiles(h home.Home) error {
	for _, name := range a.topLevel() {
		if err := errors.Join(os.RemoveAll(h.Path(name)), os.Rename(a.Home().Path(name), h.Path(name))); err != nil {
			return err
		}
	}
	return atomicfile.Write(h.State(copyIDFile), []byte(a.CopyID), 0o600)
}

// InstallDatabase replaces Herma's tables at dsn. They are loaded and migrated under
// another name, and take the place of the old ones in one transaction.
func (a *Archive) InstallDatabase(ctx context.Context, dsn string) (interrupted int, err error) {
	const draft = store.Schema + "_restoring"
	db, err := store.OpenSchema(ctx, dsn, draft, 2)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	if _, err := db.Pool().Exec(ctx, "DROP SCHEMA IF EXISTS "+draft+" CASCADE"); err != nil {
		return 0, err
	}
	if err := db.Migrate(ctx, a.SchemaVersion); err != nil {
		return 0, err
	}
	if err := pgx.BeginFunc(ctx, db.Pool(), func(tx pgx.Tx) error { return a.load(ctx, tx) }); err != nil {
		return 0, err
	}
	if err := db.Migrate(ctx, store.LatestVersion()); err != nil {
		return 0, err
	}

	if interrupted, err = closeOpenWork(ctx, db.Queries); err != nil {
		return 0, err
	}
	// Statements that are sent together are one transaction.
	_, err = db.Pool().Exec(ctx, "DROP SCHEMA IF EXISTS "+store.Schema+" CASCADE; ALTER SCHEMA "+draft+" RENAME TO "+store.Schema)
	return interrupted, err
}

func (a *Archive) load(ctx context.Context, tx pgx.Tx) error {
	for _, t := range a.Tables {
		rows, err := os.OpenInRoot(a.dir, path.Join(tableFolder, t.Name))
		if err != nil {
			return err
		}
		_, err = tx.Conn().PgConn().CopyFrom(ctx, rows, "COPY "+t.target()+" FROM STDIN")
		if err := errors.Join(err, rows.Close()); err != nil {
			return fmt.Errorf("table %s: %w", t.Name, err)
		}
	}
	// COPY brings ids, but leaves the sequences that hand them out where they were.
	_, err := tx.Exec(ctx, `DO $$ DECLARE c record; BEGIN
		FOR c IN SELECT table_name, column_name FROM information_schema.columns
			WHERE table_schema = current_schema() AND is_identity = 'YES'
		LOOP EXECUTE format('SELECT setval(pg_get_serial_sequence(%L, %L), max(%I)) FROM %I',
			c.table_name, c.column_name, c.column_name, c.table_name);
		END LOOP; END $$`)
	return err
}

// HoldsWork reports whether a database has anything that a restore would replace. It refuses one from a newer Herma.
func HoldsWork(ctx context.Context, db *store.Store) (bool, error) {
	version, err := db.Version(ctx)
	if err != nil || version == 0 {
		return false, err
	}
	if version > store.LatestVersion() {
		return false, &store.NewerError{Found: version}
	}
	// One that is behind was made by an earlier release, and so has been used.
	if version < store.LatestVersion() {
		return true, nil
	}
	return db.HoldsWork(ctx)
}
