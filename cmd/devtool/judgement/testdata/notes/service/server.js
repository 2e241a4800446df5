const http = require('node:http');
const { createApp } = require('./src/app');
const { Accounts } = require('./src/accounts');
const { Notes } = require('./src/notes');
const { load } = require('./src/store');

const accounts = new Accounts();
accounts.create('admin', process.env.ADMIN_PASSWORD || 'development', 'admin');
const notes = new Notes(load(process.env.DATA_FILE).notes);

http.createServer(createApp(accounts, notes)).listen(process.env.PORT || 3000);
