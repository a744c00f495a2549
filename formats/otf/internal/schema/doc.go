// Package schema relates OTF's tokens, codes and conventions to the model, for both directions.
package schema
