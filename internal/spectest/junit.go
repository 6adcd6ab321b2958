package spectest

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jstemmer/go-junit-report/v2/junit"

	"crawlrun/internal/terminal"
	"crawlrun/internal/xslices"
)

// JUnit is a report for CI systems, with a suite for each spec. The texts given to it must hold no secret.
type JUnit struct {
	suites []junit.Testsuite
	took   []time.Duration
}

// Begin starts the suite of a spec, to which the other methods add.
func (j *JUnit) Begin(path string) {
	suite := junit.Testsuite{Name: terminal.Safe(filepath.ToSlash(path)), ID: len(j.suites)}
	suite.File = suite.Name
	j.suites, j.took = append(j.suites, suite), append(j.took, 0)
}

// Pass adds a test that has passed.
func (j *JUnit) Pass(name string, took time.Duration) { j.add(junit.Testcase{Name: name}, took) }

// Fail adds a test whose page gave another result than was expected.
func (j *JUnit) Fail(name string, took time.Duration, lines []string) {
	j.add(junit.Testcase{Name: name, Failure: junitResult(lines)}, took)
}

// Error adds a test that could not be run.
func (j *JUnit) Error(name string, took time.Duration, lines []string) {
	j.add(junit.Testcase{Name: name, Error: junitResult(lines)}, took)
}

func (j *JUnit) add(test junit.Testcase, took time.Duration) {
	last := len(j.suites) - 1
	test.Name, test.Classname, test.Time = terminal.Safe(test.Name), j.suites[last].Name, seconds(took)
	j.suites[last].AddTestcase(test)
	j.took[last] += took
}

// noncharacters are what XML cannot hold in any form, besides the control characters that terminal.Safe spells out.
var noncharacters = strings.NewReplacer("\ufffe", `\ufffe`, "\uffff", `\uffff`)

func junitResult(lines []string) *junit.Result {
	lines = xslices.Map(lines, func(line string) string { return noncharacters.Replace(terminal.Safe(line)) })
	return &junit.Result{Message: lines[0], Data: strings.Join(lines, "\n")}
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }

// Save writes the report, and makes its folder if that is missing.
func (j *JUnit) Save(path string) error {
	all := junit.Testsuites{Name: "crawlrun"}
	for i, suite := range j.suites {
		suite.Time = seconds(j.took[i])
		all.AddSuite(suite)
	}
	out := bytes.NewBufferString(xml.Header)
	if err := all.WriteXML(out); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, out.Bytes(), 0o666)
}
