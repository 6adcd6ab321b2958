<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
  <channel>
    <title>Harbour News</title>
    <link>https://news.example.com/</link>
    <item><title>The ferry is back</title><link>https://news.example.com/story/ferry</link></item>
    <item><title>A new crane</title><link>https://news.example.com/story/crane</link></item>
  </channel>
</rss>
