package e2e

import (
	"net/http"
	"testing"
)

func TestGalleryPostback(t *testing.T) {
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		sent := r.PostFormValue
		file := map[[4]string]string{
			{"", "", "", ""}:                      "search.html",
			{"/wEPDw+0", "Harbour", "Search", ""}: "first.html",
			{"/wEPDw+1", "Harbour", "", "Page$2"}: "last.html",
		}[[4]string{sent("__VIEWSTATE"), sent("ctl00$Main$Street"), sent("ctl00$Main$Find") + sent("ctl00$Help"), sent("__EVENTARGUMENT")}]
		if file == "" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		http.ServeFile(w, r, "../specs/tests/postback/"+file)
	})
	sameRows(t, gallery(t).crawl(0, "postback", site.base), []string{
		`{"number":"P-101","work":"Boathouse"}`, `{"number":"P-102","work":"Slipway"}`, `{"number":"P-103","work":"Sea wall"}`,
	})
}

func TestGalleryLookUp(t *testing.T) {
	site := fixtures("look-up", map[string]string{"/api/ports": "ports.json", "/sailings": "sailings.html"})
	sameRows(t, gallery(t).crawl(0, "look-up", serve(t, site)), []string{
		`{"leaves":"09:15","to":"Kirkwall"}`, `{"leaves":"17:00","to":"Lerwick"}`, `{"leaves":"18:30","to":"FIE"}`,
	})
}
