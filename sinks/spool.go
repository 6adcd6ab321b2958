package sinks

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"crawlrun/internal/export"
	"crawlrun/internal/value"
)

const (
	// A record is an item's size, its binary form, and a line break, with which every layout ends.
	recordHead = 4
	bufferSize = 64 << 10

	spoolSuffix = ".spool"
)

func appendRecord(b []byte, item value.Item) []byte {
	start := len(b)
	b = value.AppendItem(append(b, make([]byte, recordHead)...), item)
	binary.BigEndian.PutUint32(b[start:], uint32(len(b)-start-recordHead))
	return append(b, '\n')
}

// spooled is the rows that a spool safely holds.
type spooled struct {
	file io.ReaderAt
	size int64
}

// rows may be called once the run has begun the file.
func (f *fileSink) rows() spooled { return spooled{f.out, f.state.at.End} }

func (s spooled) reader() *bufio.Reader {
	return bufio.NewReaderSize(io.NewSectionReader(s.file, 0, s.size), bufferSize)
}

// items is an export.Items, for a spool of records.
func (s spooled) items(each func(item value.Item, size int) error) error {
	var head [recordHead]byte
	var record []byte
	for in, left := s.reader(), s.size; left > 0; left -= int64(recordHead + len(record)) {
		if _, err := io.ReadFull(in, head[:]); err != nil {
			return err
		}
		size := int64(binary.BigEndian.Uint32(head[:])) + 1
		if size > left {
			return value.ErrDamaged
		}
		record = slices.Grow(record[:0], int(size))[:size]
		if _, err := io.ReadFull(in, record); err != nil {
			return err
		}
		item, _, err := value.ReadItem(record)
		if err == nil {
			err = each(item, len(record))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// convert writes the rows as a whole file. It may use the folder scratch, which it then removes.
func (s spooled) convert(out *bufio.Writer, to conversion, route Route, scratch string) error {
	switch to {
	case toGzip:
		return s.compress(gzip.NewWriter(out))
	case toZstd:
		// A file with no rows must still be a frame, or readers refuse it.
		w, err := zstd.NewWriter(out, zstd.WithZeroFrames(true), zstd.WithEncoderConcurrency(1))
		if err != nil {
			return err
		}
		return s.compress(w)
	case toArray:
		return s.writeArray(out)
	case toParquet:
		return export.Parquet(out, tablesOf(route)[0], s.items)
	}
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return err
	}
	return errors.Join(export.Workbook(out, tablesOf(route), s.items, scratch), os.RemoveAll(scratch))
}

func (s spooled) compress(w io.WriteCloser) error {
	_, err := s.reader().WriteTo(w)
	return errors.Join(err, w.Close())
}

// writeArray leaves errors in writing for out's Flush to report.
func (s spooled) writeArray(out *bufio.Writer) error {
	_ = out.WriteByte('[')
	for in, before := s.reader(), "\n"; ; {
		switch part, err := in.ReadSlice('\n'); {
		case err == nil:
			_, _ = out.WriteString(before)
			_, _ = out.Write(part[:len(part)-1])
			before = ",\n"
		case errors.Is(err, bufio.ErrBufferFull):
			_, _ = out.WriteString(before)
			_, _ = out.Write(part)
			before = ""
		case errors.Is(err, io.EOF):
			_, err = out.WriteString("\n]\n")
			return err
		default:
			return err
		}
	}
}

func tablesOf(route Route) (tables []export.Table) {
	for _, name := range route.Items {
		shapes := slices.DeleteFunc(slices.Clone(route.Shapes), func(s value.Shape) bool { return s.Name != name })
		table := export.Table{Name: name, Columns: Route{Shapes: shapes}.Columns()}
		if route.Changes {
			table.AsJSON = BeforeField
		}
		tables = append(tables, table)
	}
	return tables
}
