package fetch

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"crawlrun/internal/web"
)

// These are the extensions of files that are never web pages. Any other name may hold one. That goes for
// .xls and .doc too, under which many sites export HTML.
var (
	binaryFiles = strings.Fields(`.pdf .epub .docx .xlsx .pptx .odt .ods .odp .zip .gz .tgz .bz2 .xz .zst .7z .rar .tar .parquet
		.jpg .jpeg .png .gif .webp .avif .bmp .tif .tiff .ico .mp3 .m4a .wav .ogg .flac .mp4 .webm .mov .mkv .avi`)
	dataFiles = strings.Fields(`.csv .tsv .json .jsonl .ndjson .geojson .xml .svg .ics`)
)

var pageStart = regexp.MustCompile(`(?i)^(?:\x{feff}|\s|<\?xml[^>]*>|<!--(?:[^-]|-[^-])*--+>)*<(?:!doctype\s+html|html|head|body|meta|title|script|form|div|h1|p|br)[\s/>]`)

// checkSavable refuses what a site sends with status 200 in place of a file: nothing, a sign-in page or an error.
func checkSavable(resp *web.Response, path string) error {
	head, err := headOf(resp.Spooled)
	if err != nil {
		return diskError(err)
	}
	name, ext, declared := filepath.Base(path), strings.ToLower(filepath.Ext(path)), resp.MediaType()
	isPage := pageStart.Match(head)
	isMessage := isText(head) && (declared == "text/html" || declared == "application/json")
	switch {
	case len(head) == 0:
		return fail(Broken, "empty file", "the response is empty, so it is not saved as %s; if such files are to be expected, say when with `empty`", name)
	case isPage && slices.Contains(dataFiles, ext), (isPage || isMessage) && (slices.Contains(binaryFiles, ext) || holdsBinary(path)):
		return fail(Broken, "page in place of a file", "the response is a web page or a message, as for a sign-in or an error, so it is not saved as %s; "+
			"give the spec a `login`, or a rule for such pages, or save them under another name, such as one with .html", name)
	}
	return nil
}

func holdsBinary(path string) bool {
	head, err := headOf(path)
	return err == nil && !isText(head)
}

func isText(head []byte) bool { return strings.HasPrefix(http.DetectContentType(head), "text/") }

// headOf reads enough of a file to get past the comments that a page may begin with.
func headOf(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, 4096))
}
