package main

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"gopkg.in/yaml.v3"

	"crawlrun/bench/internal/recipe"
	"crawlrun/internal/testsite"
)

// profile describes a site of list pages and detail pages.
type profile struct {
	// Build is the folder of a Go program, whose path becomes {program}.
	Build string
	// Command starts the site, given {records}, {bytes}, {latency} and {ca}. It prints
	// the site's URL as its first line, and is the server itself, not a parent of it.
	Command []string
	// Answers is the path that serves the right rows as JSON Lines.
	Answers        string
	RecordsPerList int `yaml:"records_per_list"`
	// Spec is the file of a spec that gives the answers, with the vars base and concurrency.
	Spec  string
	Batch batchProfile
	Colly recipe.Recipe
}

type batchProfile struct {
	// Spec is the file of a spec with the var base.
	Spec string
	// Create makes the table Tasks, with the columns id and state. It gets each answer's id.
	Create, Tasks string
	// Items is the table that the spec fills, and Columns are those that it shares with the answers.
	Items   string
	Columns []string
}

//go:embed profile.yaml
var ownProfile []byte

// loadOwnProfile describes internal/testsite, and writes its specs into dir.
func loadOwnProfile(dir string) (profile, error) {
	p, err := decodeProfile(ownProfile)
	p.Spec, p.Batch.Spec, p.Batch.Create = filepath.Join(dir, "shelves.yaml"), filepath.Join(dir, "batch.yaml"), testsite.TaskTable
	return p, errors.Join(err,
		os.WriteFile(p.Spec, []byte(testsite.ShelvesSpec), 0o600),
		os.WriteFile(p.Batch.Spec, []byte(testsite.BatchSpec), 0o600))
}

func loadProfile(file string) (profile, error) {
	source, err := os.ReadFile(file)
	if err != nil {
		return profile{}, err
	}
	p, err := decodeProfile(source)
	if err != nil {
		return p, fmt.Errorf("%s: %w", file, err)
	}
	if p.Spec == "" || p.Answers == "" || p.RecordsPerList < 1 {
		return p, fmt.Errorf("%s needs spec, answers and records_per_list", file)
	}
	for _, path := range []*string{&p.Build, &p.Spec, &p.Batch.Spec} {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(filepath.Dir(file), *path)
		}
	}
	return p, nil
}

func decodeProfile(source []byte) (p profile, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(source))
	decoder.KnownFields(true)
	err = decoder.Decode(&p)
	return p, err
}
