package seed

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"

	"crawlrun/internal/tabular"
	"crawlrun/internal/web"
)

// unpacked gives the text of a start file, which may be gzip or a workbook. Gzip is read as a stream, so its size is not limited.
func unpacked(file io.Reader) (io.Reader, error) {
	in := bufio.NewReader(file)
	// On a pipe, a longer look would wait for bytes that a short first row does not have.
	switch head, _ := in.Peek(len(web.GzipMagic)); string(head) {
	case web.GzipMagic:
		return gzip.NewReader(in)
	case tabular.ZipMagic[:len(web.GzipMagic)]:
		if head, _ = in.Peek(len(tabular.ZipMagic)); string(head) == tabular.ZipMagic {
			return firstSheet(in)
		}
	}
	return in, nil
}

func firstSheet(in io.Reader) (io.Reader, error) {
	data, err := io.ReadAll(io.LimitReader(in, tabular.MaxExpanded+1))
	switch {
	case len(data) > tabular.MaxExpanded:
		err = tabular.ErrTooLarge
	case err == nil:
		data, err = tabular.SheetAsCSV(data, "")
	}
	if err != nil {
		return nil, fmt.Errorf("the workbook cannot be read: %w", err)
	}
	return bytes.NewReader(data), nil
}
