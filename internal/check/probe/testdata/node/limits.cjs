exports.limit = () => // ran
  3; // ran
exports.x = () => 1; // unrun
