"""Which event types a document has: the linear SVM and the fine-tuned encoder."""
