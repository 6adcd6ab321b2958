package main

import (
	"io"
	"strings"
	"testing"
)

func TestCollyScenario(t *testing.T) {
	var tables strings.Builder
	if err := run(t.Context(), []string{"-runs", "1", "-records", "50", "-timeout", "2m", "colly"}, &tables, io.Discard); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"Colly", "Colly, GOGC=800", "crawlrun"} {
		if !strings.Contains(tables.String(), "| "+name+" | 53 |") {
			t.Errorf("no row of 53 pages for %s in:\n%s", name, &tables)
		}
	}
}

func TestWorkloadsGiveTheRightRows(t *testing.T) {
	var tables strings.Builder
	if err := run(t.Context(), []string{"-runs", "1", "-records", "50", "-timeout", "2m", "api", "xpath", "links", "feed", "broad"}, &tables, io.Discard); err != nil {
		t.Fatal(err)
	}
	for _, pages := range []string{"15", "53", "1", "50"} {
		if !strings.Contains(tables.String(), "| crawlrun | "+pages+" |") {
			t.Errorf("no row of %s pages in:\n%s", pages, &tables)
		}
	}
}

func TestOnlyRightRowsPass(t *testing.T) {
	lines := func(text string) rows {
		return func(each func(row)) error { return decodeRows(strings.NewReader(text), each) }
	}
	right, err := newAnswers(lines(`{"id":9007199254740993,"price":1.50} {"id":2}`))
	if err != nil {
		t.Fatal(err)
	}
	for got, passes := range map[string]bool{
		`{"id":2} {"price":1.5,"id":9007199254740993}`:          true,
		`{"id":2} {"price":1.5,"id":9007199254740992}`:          false,
		`{"id":2} {"price":"1.5","id":9007199254740993}`:        false,
		`{"id":2} {"price":1.5,"id":9007199254740993} {"id":2}`: false,
		`{"id":2} {"id":2}`: false,
	} {
		if err := right.check(lines(got)); (err == nil) != passes {
			t.Errorf("%s: got %v", got, err)
		}
	}
}
