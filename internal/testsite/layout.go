package testsite

import (
	"fmt"
	"html"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

// barePage is about the size of a book's page with no padding.
const barePage = 600

// layout is what surrounds the content of every page. It is built once, and
// gives a parser the work of a real page: styles, scripts, menus and comments.
type layout struct{ top, bottom string }

func newLayout(pageSize int) layout {
	room := max(0, pageSize-barePage)
	head := pad(room/10, "<style>", "</style>", styleRule) +
		pad(room/10, "<script>window.branches=[", "];</script>", scriptEntry)
	menu := pad(room*3/10, `<nav aria-label="Departments"><ul class="menu">`, "</ul></nav>", menuEntry)
	notices := pad(room-len(head)-len(menu), `<aside class="notices">`, "</aside>", notice)
	return layout{
		top:    head + `</head><body><header><a class="loans" href="` + forbiddenPath + `">Your loans</a>` + menu + "</header><main>",
		bottom: "</main>" + notices + "</body></html>\n",
	}
}

// pad returns as many parts as fit in size bytes, between open and end.
func pad(size int, open, end string, part func(i int) string) string {
	var b strings.Builder
	for i := 0; ; i++ {
		next := part(i)
		if len(open)+b.Len()+len(next)+len(end) > size {
			break
		}
		b.WriteString(next)
	}
	if b.Len() == 0 {
		return ""
	}
	return open + b.String() + end
}

func styleRule(i int) string {
	return fmt.Sprintf(".col-%d>.tile{margin:0 %dpx;color:#%06x;display:flex}\n", i, i%16, i*40_503&0xffffff)
}

func scriptEntry(i int) string {
	return fmt.Sprintf(`{"branch":%d,"opens":"%02d:30","desk":"<b>Floor %d</b>","seats":%d},`, i, 7+i%4, i%5, 20+i*3)
}

func menuEntry(i int) string {
	return fmt.Sprintf(`<li class="menu-entry col-%d"><a href="/shelf/1#department-%d" data-track="menu"><span>%s</span> <em>%d</em></a></li>`+"\n",
		i%12, i, subjects[i%len(subjects)], 100+i*17)
}

func notice(i int) string {
	return fmt.Sprintf(`<!-- notice %[1]d -->
<section class="notice tile" id="notice-%[1]d">
  <div class="notice-head"><svg width="16" height="16" viewBox="0 0 16 16"><path d="M2 2h12v12H2z"/></svg>
    <h3>Reading circle no.&nbsp;%[1]d</h3><time datetime="2024-03-%02[2]d">%[2]d March</time></div>
  <p>This month the circle reads <i>%[3]s</i>. Bring a copy &amp; a pencil; tea is served in the
    <b>map room</b> from six, and newcomers may simply listen.<br>Places are limited &mdash; ask at the desk.</p>
  <ul class="notice-facts"><li>Room %[4]d</li><li>90 minutes</li><li><label><input type="checkbox" name="remind-%[1]d"> Remind me</label></li></ul>
</section>
`, i+1, 1+i%28, html.EscapeString(works[i%len(works)]), 1+i%9)
}

// document is a whole HTML page.
type document []byte

// frame appends a document to p.
func (l layout) frame(p document, title, content string) document {
	p = append(p, `<!doctype html><html lang="en"><head><meta charset="utf-8"><title>`...)
	p = append(p, html.EscapeString(title)...)
	p = append(p, "</title>"...)
	p = append(p, l.top...)
	p = append(p, content...)
	return append(p, l.bottom...)
}

var pages = sync.Pool{New: func() any { return new(document) }}

// serve sends a document from a reused buffer, since a benchmark shares its cores with the site.
func (l layout) serve(w http.ResponseWriter, title, content string) {
	p := pages.Get().(*document)
	defer pages.Put(p)
	*p = l.frame((*p)[:0], title, content)
	p.setHeaders(w)
	_, _ = w.Write(*p) // it fails only if the client has gone
}

func (p document) setHeaders(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(len(p)))
}
