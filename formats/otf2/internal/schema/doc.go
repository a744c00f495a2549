// Package schema declares OTF2's records and values in the model's terms, for both directions.
package schema
