exports.never = 1;
