package lists

import (
	"regexp"
	"slices"

	"crawlrun/internal/induce"
)

var (
	// nextWords is the whole wording of a link to the next page.
	nextWords = regexp.MustCompile(`^(?i:(go to |go to the |zur |la |a )?((page|p[aá]gina|seite|sayfa|halaman|trang|strona) )?(` +
		`next|older|forward|(load|show|see|view) more|more|weiter|vor|vorwärts|nächste[rs]?|ältere|suivante?s?|siguientes?|seguinte|pr[oó]xim[ao]s?|` +
		`successiv[aoi]|avanti|prossim[ao]|volgende|nästa|neste|næste|seuraava|następn[aey]|dalej|další|ďalej|ďalšia|következő|următo(r|rul|area)|înainte|` +
		`sonraki|ileri|berikutnya|selanjutnya|seterusnya|tiếp( theo)?|sau|sljedeća|sledeća|naprej|següent|` +
		`следующ(ая|ие|ий)|след|далее|дальше|впер[её]д|наступна|далі|следваща|επόμεν[ηοα]|التالي|التالية|الصفحة التالية|بعدی|הבא|अगला|ถัดไป|หน้าถัดไป|` +
		`下一?[页頁]|后一?页|後一?頁|次へ|次のページへ?|次ページ|次の\d+件|次|다음( ?페이지)?` +
		`)( \d+)?( (page|posts|entries|results|articles|stories|items|products|seite|beiträge|p[aá]gina|sida|side|sivu|strona|strana|stránka|oldal|sayfa|страница|сторінка|σελίδα))?)$`)
	// otherWay is in the wording of a link to the first, last or previous page.
	otherWay = regexp.MustCompile(`(?i)\b(prev|previous|back|first|last|end|newer|zurück|vorherige|letzte|erste|précédente?|derni[eè]re?|anterior|[uú]ltim[ao]|vorige|laatste)\b|` +
		`назад|предыд|последн|конец|上一|前へ|最後|最后|末页|尾页|首页|이전|마지막|^[«‹<←]+$|\|$`)
	// vagueWords may also lead to more about one row.
	vagueWords = regexp.MustCompile(`(?i)more|"(vor|sau|weiter|далее)"`)
	// recordWords are in the wording or class of a link from one article or product to the next.
	recordWords = regexp.MustCompile(`(?i)\b(next|older)[ _-](post|article|story|entry|product|item|recipe|chapter)\b|\b(post|article|product)[_-](nav|next)`)
	pagerName   = regexp.MustCompile(`(?i)pag(er|in|es|e-?n|e-?l)`)
	// numberedPage finds the name and number of a page in an address.
	numberedPage = regexp.MustCompile(`(?i)[/?&_-](page|paged|pg|p|pn|pageno|page_?num(?:ber)?|seite|pagina|index|offset|start|from|skip)[/=_-]?(\d{1,6})(?:$|[/&.])`)
	offsetName   = regexp.MustCompile(`(?i)offset|start|from|skip`)
)

// arrows has the cost of each sign.
var arrows = map[string]int{
	">": byArrow, "›": byArrow, "→": byArrow, "❯": byArrow, "〉": byArrow, "⟩": byArrow, "▶": byArrow, "►": byArrow, "▸": byArrow,
	"＞": byArrow, "⟶": byArrow, "➔": byArrow, "->": byArrow, "»": byDoubleArrow, ">>": byDoubleArrow, "≫": byDoubleArrow,
}

// nameCost reports whether a class or id says "next", and nothing that belies it.
func nameCost(name string) (cost int, ok bool) {
	words := induce.Words(name)
	has := func(some ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(some, w) })
	}
	switch {
	case has("prev", "previous", "last", "double", "slick", "swiper", "carousel", "slider", "slide", "owl", "gallery", "month"):
		return 0, false
	case has("next", "nextpage", "pagenext", "nextlink", "nextpostslink", "older", "morelink"):
		return byClass, true
	}
	return byArrow, has("right", "forward") && has("chevron", "arrow", "angle", "caret")
}
