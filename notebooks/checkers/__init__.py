"""Each chapter's exercises: their inputs, right results, common mistakes and hints."""
