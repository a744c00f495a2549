// Package relate is the one place that says how records belong together: which leave ends which
// enter, which receive takes which send, which end answers which begin, who meets in a
// collective, and which fields are times. docs/meaning.md has the rules.
package relate
