"""The local encoder and classifier, and the chat-model client."""
