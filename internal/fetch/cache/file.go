package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"crawlrun/internal/secret"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
)

// An entry's file is its version line, a stamp, the content compressed with Zstandard, and a CRC-32 of
// all but the first. Format 1 has no stamp and is not compressed, and its keys left out http.headers
// and http.cookies.
const versionLine, format1Line = "crawlrun cache 2\n", "crawlrun cache 1\n"

// A stamp is what tells whether an entry may answer a request.
type stamp struct {
	// Checked is when the site last sent or confirmed the response, in Unix milliseconds.
	// The file's time would not do, since copying the folder renews it.
	Checked int64
	// Sent is of the request as it went out, and Version of its `version`.
	Sent, Version digest
	// Size is that of the content, uncompressed.
	Size      int64
	AlwaysAsk bool
}

type head struct {
	stamp
	format1 bool
}

type digest [8]byte

func digestOf(text string) digest {
	sum := sha256.Sum256([]byte(text))
	return digest(sum[:len(digest{})])
}

func sentDigest(req *web.Request) digest {
	return digestOf(web.WithoutFragment(req.URL) + "\x00" + string(req.Body))
}

// The options are constant and valid, so neither can fail.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20), zstd.WithEncoderCRC(false))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
		return d
	})
)

// cutHead takes the version line and the stamp off the start of a file.
func cutHead(file []byte) (h head, rest []byte, ok bool) {
	if rest, h.format1 = bytes.CutPrefix(file, []byte(format1Line)); h.format1 {
		return h, rest, true
	}
	rest, ok = bytes.CutPrefix(file, []byte(versionLine))
	n, err := binary.Decode(rest, binary.BigEndian, &h.stamp)
	return h, rest[n:], ok && err == nil
}

func readHead(path string) (h head, ok bool) {
	f, err := os.Open(path)
	if err != nil {
		return h, false
	}
	defer f.Close()
	start := make([]byte, len(versionLine)+binary.Size(stamp{}))
	n, _ := io.ReadFull(f, start) // a short file has no head
	if h, _, ok = cutHead(start[:n]); h.format1 {
		h.Size, _ = f.Seek(0, io.SeekEnd) // it only sizes the memory to wait for
	}
	return h, ok
}

func encode(s stamp, content []byte) []byte {
	b, _ := binary.Append([]byte(versionLine), binary.BigEndian, s) // a stamp has a fixed size
	b = encoder().EncodeAll(content, b)
	return binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b[len(versionLine):]))
}

// decode gives nil for a file that is damaged.
func decode(file []byte, req *web.Request, secrets *secret.Set) *web.Response {
	end := len(file) - crc32.Size
	if end < len(versionLine) || crc32.ChecksumIEEE(file[len(versionLine):end]) != binary.BigEndian.Uint32(file[end:]) {
		return nil
	}
	h, content, ok := cutHead(file[:end])
	if ok && !h.format1 {
		var err error
		content, err = decoder().DecodeAll(content, make([]byte, 0, h.Size))
		ok = err == nil
	}
	if !ok {
		return nil
	}
	r := value.Reader{Rest: content, Reveal: secrets.Reveal}
	flags := []byte(r.Take(3))
	resp := &web.Response{Status: int(binary.BigEndian.Uint16(flags)), Rendered: flags[2]&wasRendered != 0, URL: r.Text(), Header: http.Header{}, Jar: req.Jar}
	resp.Body = []byte(r.Text())
	for r.Err == nil && len(r.Rest) > 0 {
		resp.Header.Add(r.Text(), r.Text())
	}
	if r.Err != nil {
		return nil
	}
	if flags[2]&setCookies != 0 {
		resp.Jar = resp.Jar.With(standInCookie)
	}
	if resp.URL == "" {
		resp.URL = web.WithoutFragment(req.URL)
	}
	return resp
}

// The flags of a kept response.
const (
	wasRendered = 1 << iota
	setCookies
)

// standInCookie takes the place of the cookies that a kept response had set, and goes to no site. Chains
// that carry cookies are kept apart, so without it a replay would merge chains that the run did not.
var standInCookie = web.Jar{{Name: "kept", Domain: "cache.invalid", Path: "/", HostOnly: true}}

// cookieHeaders are not kept, since they hold the session's secrets.
var cookieHeaders = []string{"Set-Cookie", "Set-Cookie2", "Authorization"}

// contentOf is a response as it is kept: its status, its flags, its URL, its body and its headers.
func contentOf(req *web.Request, resp *web.Response, secrets *secret.Set) ([]byte, error) {
	body := resp.Body
	if resp.Spooled != "" {
		var err error
		if body, err = os.ReadFile(resp.Spooled); err != nil {
			return nil, err
		}
	}
	// The request's own URL is left out: it may hold a signature, which the mask would not hide.
	final := resp.URL
	if final == web.WithoutFragment(req.URL) {
		final = ""
	}
	var flags byte
	if resp.Rendered {
		flags |= wasRendered
	}
	if len(resp.Jar.Without(req.Jar)) > 0 {
		flags |= setCookies
	}
	mask := secrets.StoredMask()
	b := append(binary.BigEndian.AppendUint16(nil, uint16(resp.Status)), flags)
	b = mask.AppendString(mask.AppendString(b, final), string(body))
	for name, values := range resp.Header {
		if slices.Contains(cookieHeaders, name) {
			continue
		}
		for _, value := range values {
			b = mask.AppendString(mask.AppendString(b, name), value)
		}
	}
	return b, nil
}
