package trial

import (
	"strings"
	"testing"
)

func TestRecordingReadsBack(t *testing.T) {
	s := newShop(t)
	trial, f := load(t, s, shopSpec)
	live := try(t, f, Target{URL: s.URL + "/old", Parser: "book"})
	body, meta := trial.Recording(live.Request, live.Response)
	path := writeFile(t, trial.Spec.Dir, "page", string(body))
	want(t, "a recording without metadata", IsRecording(path), false)
	writeFile(t, trial.Spec.Dir, "page"+MetaSuffix, string(meta))
	want(t, "a recording", IsRecording(path), true)
	want(t, "the metadata names the host", strings.Contains(string(meta), s.URL), false)

	saved := try(t, f, Target{URL: s.URL + "/old", File: path, Parser: "book"})
	want(t, "URL", saved.Response.URL, s.URL+"/book/1")
	want(t, "outcome", string(JSON(trial.Outcome(saved.Parsed))), string(JSON(trial.Outcome(live.Parsed))))
}

func TestMetadataWrittenByHand(t *testing.T) {
	trial, f := load(t, newShop(t), "http: {max_body: 1KB}\n"+shopSpec)
	dir := trial.Spec.Dir
	to := Target{File: writeFile(t, dir, "page.html", "<p>gone")}
	writeFile(t, dir, "page.html"+MetaSuffix, "\uFEFF"+`{"version": 1, "status": 410}`)
	want(t, "status", try(t, f, to).Response.Status, 410)

	for meta, problem := range map[string]string{`{"version": 2}`: `"version" is not 1`, `{"version": 1, "staus": 410}`: "staus", "{": "cannot read"} {
		writeFile(t, dir, "page.html"+MetaSuffix, meta)
		_, err := f.Try(t.Context(), to, nil)
		wantError(t, err, problem)
	}
	for file, problem := range map[string]string{dir: "not an ordinary file", writeFile(t, dir, "big.html", strings.Repeat("x", 2000)): "http.max_body"} {
		_, err := f.Try(t.Context(), Target{File: file}, nil)
		wantError(t, err, problem)
	}
}
