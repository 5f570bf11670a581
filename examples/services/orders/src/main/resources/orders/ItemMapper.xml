<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE mapper PUBLIC "-//mybatis.org//DTD Mapper 3.0//EN" "https://mybatis.org/dtd/mybatis-3-mapper.dtd">
<mapper namespace="orders.ItemMapper">
  <select id="names" resultType="string">SELECT name FROM items ORDER BY name</select>
  <select id="cents" resultType="int">SELECT cents FROM items WHERE name = #{name}</select>
</mapper>
