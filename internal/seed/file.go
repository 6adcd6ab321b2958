package seed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crawlrun/internal/tabular"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

const (
	stdinPath = "-"
	stdinName = "standard input"
	urlColumn = "url"
)

// fileReader reads a start file or standard input.
type fileReader struct {
	in   io.ReadCloser
	name string
	// lines is set at the first read.
	lines   *tabular.Lines
	columns []schema.Text
	// piped says that the input is a pipe, so a read may block indefinitely.
	piped bool
	// row reads one row. It is set at the first read, once the format has been detected.
	row func() (Row, error)
}

func (p *Plan) openFile(e entry, opts Options) (*fileReader, error) {
	path, err := e.File.Get()
	if err != nil {
		return nil, err
	}
	if path == stdinPath {
		return openStdin(opts)
	}
	f, err := os.Open(p.spec.PathAt(e.File.Pos, path))
	if err != nil {
		return nil, fmt.Errorf("%s: cannot read the start file: %w (its path is relative to the spec)", e.File.Pos, err)
	}
	return &fileReader{in: f, name: path, columns: opts.Columns, piped: isPipe(f.Name())}, nil
}

// isPipe reports whether path can be read only once, like /dev/stdin or a shell's <(...).
func isPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// openStdin copies standard input through a pipe, because closing a pipe
// interrupts a blocked read, and closing standard input does not.
func openStdin(opts Options) (*fileReader, error) {
	if opts.Stdin == nil {
		return nil, errors.New(`"file: -" reads standard input, and there is none`)
	}
	r, w := io.Pipe()
	go func() {
		_, err := io.Copy(w, opts.Stdin)
		w.CloseWithError(err)
	}()
	return &fileReader{in: r, name: stdinName, columns: opts.Columns, piped: true}, nil
}

func (f *fileReader) waiting() bool { return f.piped && (f.lines == nil || f.lines.Drained()) }
func (f *fileReader) Close() error  { return f.in.Close() }

func (f *fileReader) read(ctx context.Context) (row Row, err error) {
	if f.piped {
		defer context.AfterFunc(ctx, func() { f.in.Close() })()
	}
	if f.row == nil {
		f.row, err = f.chooseFormat()
	}
	if err == nil {
		row, err = f.row()
	}
	if err != nil && ctx.Err() != nil {
		return Row{}, ctx.Err()
	}
	return row, err
}

func (f *fileReader) chooseFormat() (func() (Row, error), error) {
	text, err := unpacked(f.in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	f.lines = tabular.NewLines(f.name, text)
	if text = f.lines.ListOrNil(); text != nil {
		list, err := newJSONList(f, text)
		return list.row, err
	}
	first, err := f.lines.PeekNonBlank()
	if err != nil {
		return nil, err
	}
	ext := filepath.Ext(strings.TrimSuffix(strings.ToLower(f.name), ".gz"))
	isTable := ext == ".csv" || ext == ".tsv" || ext == ".xlsx"
	switch {
	case first == "{" || first == "[":
		return nil, fmt.Errorf("%s is no JSON array of objects, nor has it one JSON object on each line; take the rows out of it, as with jq -c '.rows[]'", f.name)
	case ext == ".json" && strings.ContainsAny(first[:1], "/#["):
		return nil, fmt.Errorf("%s is no JSON array of objects or URLs, for it begins with %q; a start file is standard JSON, with no comments", f.name, excerpt(first))
	case first[0] == '{' || ext == ".jsonl" || ext == ".ndjson":
		return f.jsonLine, nil
	case !isTable && f.readsOnlyURL() && looksLikeURL(first):
		return f.listLine, nil
	}
	h, err := findHeader(f.lines, f.columns)
	if err != nil {
		return nil, err
	}
	if f.readsOnlyURL() && isList(h, first, isTable) {
		return f.listLine, nil
	}
	if len(h.Cells) == 0 {
		return nil, fmt.Errorf("%s has no header in its first %d lines; begin it with a row that names the columns", f.name, tabular.HeaderWithin)
	}
	if h.Matched == 0 && slices.ContainsFunc(h.Cells, looksLikeURL) {
		return nil, fmt.Errorf("%s seems to have no header; begin it with a row that names the columns, such as %q", f.name, f.columnNames())
	}
	t, err := newTable(f.lines, h, f.columns)
	if err != nil {
		return nil, err
	}
	return t.row, nil
}

// isList reports whether a file is a list of URLs with no header; the spec reads only task.url.
// Unless the file is tabular by its extension, a line "url" below the first is a value, not a header.
func isList(h tabular.Header, first string, isTable bool) bool {
	if isTable {
		return h.Matched == 0 && len(h.Cells) == 1 && looksLikeURL(first)
	}
	return h.Matched == 0 || len(h.Cells) == 1 && h.From > 0 && !isComment(first)
}

func (f *fileReader) readsOnlyURL() bool {
	return !slices.ContainsFunc(f.columns, func(c schema.Text) bool { return c.Value != urlColumn })
}

func (f *fileReader) columnNames() string {
	names := xslices.Map(f.columns, func(c schema.Text) string { return c.Value })
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ",")
}

func (f *fileReader) jsonLine() (Row, error) {
	line, err := f.lines.NextNonBlank()
	if err != nil {
		return Row{}, err
	}
	return jsonRow(line, f.lines.Where(), f.columns), nil
}

func (f *fileReader) listLine() (Row, error) {
	line, err := f.lines.NextNonBlank()
	for err == nil && isComment(line) {
		line, err = f.lines.NextNonBlank()
	}
	if err != nil {
		return Row{}, err
	}
	// A URL parser would drop the tab and join the two halves.
	if strings.Contains(line, "\t") {
		return Row{Where: f.lines.Where(), Err: errors.New("the line holds a tab; a file with several columns needs a header that names them")}, nil
	}
	if inner := strings.Trim(line, `"`); len(inner) == len(line)-2 && looksLikeURL(inner) {
		line = inner
	}
	return Row{Values: map[string]any{urlColumn: line}, Where: f.lines.Where()}, nil
}

// isComment reports whether a line is a comment. "# note" is one, but "#tag" is a value.
func isComment(line string) bool {
	rest, ok := strings.CutPrefix(line, "#")
	return ok && (rest == "" || rest[0] == ' ' || rest[0] == '#' || looksLikeURL(rest))
}

func looksLikeURL(text string) bool {
	scheme, _, ok := strings.Cut(strings.TrimPrefix(text, `"`), "://")
	return ok && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// checkFile reads the whole file, so that a fault in it is reported before the run begins.
func (p *Plan) checkFile(ctx context.Context, e entry, opts Options) error {
	if path, err := e.File.Get(); err != nil || path == stdinPath || isPipe(p.spec.PathAt(e.File.Pos, path)) {
		return err
	}
	f, err := p.openFile(e, opts)
	if err != nil {
		return err
	}
	defer f.Close()
	// JSON rows may leave a key out, but a key that none has is a mistake.
	unseen := slices.Clone(f.columns)
	var keys []string
	for {
		row, err := f.read(ctx)
		if errors.Is(err, io.EOF) {
			break
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		unseen = slices.DeleteFunc(unseen, func(c schema.Text) bool { return row.Values[c.Value] != nil })
		if keys == nil {
			keys = slices.Sorted(maps.Keys(row.Values))
		}
	}
	if len(unseen) == 0 || keys == nil {
		return nil
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return isRead(unseen, key) })
	return missingColumn(unseen[0], keys, f.name)
}
