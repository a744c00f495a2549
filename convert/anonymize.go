package convert

import "github.com/tracecvt/tracecvt/convert/internal/anonymize"

// Anonymize returns a table that replaces each text by a pseudonym, unless it is known to be public,
// as the name of an MPI call or of a standard counter is. It removes the native records that may hold
// text. It belongs after all other tables, and a trace always gets the same pseudonyms.
//
// remember, if set, is told of each replacement, any number of times and from any goroutine.
func Anonymize(remember func(pseudonym, original string)) *Table {
	return wrap(anonymize.Table(remember))
}
