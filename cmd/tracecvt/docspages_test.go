package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/internal/testkit"
)

// docPages returns the paths of the README and of all pages in docs/.
func docPages(repo fs.FS) []string {
	return slices.Concat([]string{"README.md"}, testkit.Must(fs.Glob(repo, "docs/*.md")), testkit.Must(fs.Glob(repo, "docs/*/*.md")))
}

var fencedBlock = regexp.MustCompile("(?ms)^```.*?^```")

// prose returns a page without its fenced blocks.
func prose(repo fs.FS, page string) string {
	return fencedBlock.ReplaceAllString(string(testkit.Must(fs.ReadFile(repo, page))), "")
}

// anchors returns the names that GitHub gives to the headings of a page.
func anchors(text string) []string {
	var names []string
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(text, -1) {
		name := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(name, " ", "-"))
	}
	return names
}

func checkLink(t *testing.T, repo fs.FS, from, target, anchor string) {
	t.Helper()
	if _, err := fs.Stat(repo, target); err != nil {
		t.Errorf("%s refers to %s, which does not exist", from, target)
	} else if anchor != "" && !slices.Contains(anchors(prose(repo, target)), anchor) {
		t.Errorf("%s refers to %s#%s, which is no heading", from, target, anchor)
	}
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	repo := os.DirFS(testkit.Repo(t))
	link := regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`) // without a colon, so not on the web
	for _, page := range docPages(repo) {
		for _, found := range link.FindAllStringSubmatch(prose(repo, page), -1) {
			target := page
			if found[1] != "" {
				target = path.Join(path.Dir(page), found[1])
			}
			checkLink(t, repo, page, target, found[2])
		}
	}
}

func TestDocsThatTheSourceNamesExist(t *testing.T) {
	repo := os.DirFS(testkit.Repo(t))
	mention := regexp.MustCompile(`(docs/[\w/-]+\.md)#?([\w-]*)`)
	err := fs.WalkDir(repo, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path.Ext(name) != ".go" && path.Dir(name) != "tools" {
			return err
		}
		for _, found := range mention.FindAllStringSubmatch(string(testkit.Must(fs.ReadFile(repo, name))), -1) {
			checkLink(t, repo, name, found[1], found[2])
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// A command within a sentence is not run, since it may have placeholders.
func TestDocsNameRealVerbsAndFlags(t *testing.T) {
	repo := os.DirFS(testkit.Repo(t))
	mention := regexp.MustCompile("`tracecvt ([a-z]+)([^`]*)`")
	for _, page := range docPages(repo) {
		for _, found := range mention.FindAllStringSubmatch(prose(repo, page), -1) {
			root, _ := newRootCommand()
			root.InitDefaultCompletionCmd()
			verb, _, err := root.Find(found[1:2])
			if err != nil {
				t.Errorf("%s: %s: %v", page, found[0], err)
				continue
			}
			verb.InitDefaultHelpFlag()
			for _, flag := range regexp.MustCompile(` --([\w-]+)`).FindAllStringSubmatch(found[2], -1) {
				if verb.Flag(flag[1]) == nil {
					t.Errorf("%s: %s: there is no flag%s", page, found[0], flag[0])
				}
			}
		}
	}
}
