const { HttpError } = require('./errors');

const MAX_TITLE = 80;
const MAX_BODY = 5000;
const MAX_TAGS = 5;

function cleanTags(tags) {
  if (!Array.isArray(tags) || tags.some((tag) => typeof tag !== 'string')) {
    throw new HttpError(422, 'tags are a list of words');
  }
  const cleaned = [...new Set(tags.map((tag) => tag.trim().toLowerCase()))];
  if (cleaned.length > MAX_TAGS) throw new HttpError(422, 'too many tags');
  return cleaned;
}

function cleanNote({ title, body = '', tags = [] }) {
  if (typeof title !== 'string' || title.trim() === '') throw new HttpError(422, 'a title is needed');
  if (title.length > MAX_TITLE) throw new HttpError(422, 'the title is too long');
  if (typeof body !== 'string' || body.length > MAX_BODY) throw new HttpError(422, 'the body is not a short text');
  return { title: title.trim(), body, tags: cleanTags(tags) };
}

function integer(text, fallback, least, most) {
  if (text === null) return fallback;
  const value = Number(text);
  if (!Number.isInteger(value) || value < least || value > most) throw new HttpError(400, 'bad number');
  return value;
}

module.exports = { cleanNote, integer };
